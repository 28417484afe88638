"""Named arrays and a JSON header in one `.npz` file: the container of policies and checkpoints. It holds no pickle."""

import io
import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.util.files import replacing
from cardzoo.envs.util.schema import parsed

FORMAT = 2
_HEADER = "metadata"
MOST_BYTES, _MOST_ARRAYS = 2**30, 2000

Arrays = dict[str, NDArray[Any]]
Header = TypeVar("Header", bound=msgspec.Struct)


class _Stamp(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]
    kind: str


def header_text(kind: str, header: msgspec.Struct, format_number: int = FORMAT) -> str:
    return json.dumps({"format": format_number, "kind": kind, **msgspec.to_builtins(header)}, allow_nan=False)


def write_archive(path: Path, kind: str, header: msgspec.Struct, arrays: Arrays, format_number: int = FORMAT) -> None:
    text = header_text(kind, header, format_number)
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **{_HEADER: np.array(text), **arrays})


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever goes wrong in making sense of a file into one error that names it."""
    try:
        yield
    except Exception as error:  # zipfile, zlib, NumPy and json have a dozen kinds between them.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{path} is damaged, or is not a cardzoo {kind}: {cause:.200}.") from error


def read_archive(
    path: Path, kind: str, header: type[Header], *, with_arrays: bool = True, newest: int = FORMAT
) -> tuple[Header, Arrays]:
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    with path.open("rb") as file, reading(path, kind), zipfile.ZipFile(file) as archive:
        members = archive.infolist() if with_arrays else [archive.getinfo(f"{_HEADER}.npy")]
        if len(members) > _MOST_ARRAYS or sum(member.file_size for member in members) > MOST_BYTES:
            raise ValueError(f"it holds more than {_MOST_ARRAYS} arrays or {MOST_BYTES} bytes")
        arrays = {member.filename.removesuffix(".npy"): _array_from(archive.read(member)) for member in members}
        text = arrays.pop(_HEADER).item()
    return read_header(path, text, kind, header, newest), arrays


def read_header(path: Path, text: str, kind: str, header: type[Header], newest: int = FORMAT) -> Header:
    with reading(path, kind):
        stamp = parsed(text, _Stamp, "header")
    if stamp.format > newest:
        raise ValueError(f"{path} has format {stamp.format}, and this cardzoo reads {newest}. Upgrade cardzoo.")
    if stamp.kind != kind:
        raise ValueError(f"{path} is not a {kind}, but a {stamp.kind:.40}.")
    with reading(path, kind):
        return parsed(text, header, "header")


def _array_from(content: bytes) -> NDArray[Any]:
    """NumPy allocates whatever size an array claims, so the claim is checked first."""
    file = io.BytesIO(content)
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(file)
    if dtype.kind not in "fU":
        raise ValueError("it holds something other than floats and text")
    if math.prod(shape) * dtype.itemsize != len(content) - file.tell():
        raise ValueError("an array is cut short")
    array = np.load(io.BytesIO(content), allow_pickle=False)
    if dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("not all its numbers are finite")
    return array
