"""Loading users' own modules."""

import hashlib
import importlib
import importlib.util
import re
import sys
import threading
from pathlib import Path
from types import ModuleType

_loaded_texts: dict[str, bytes] = {}
_file_locks: dict[Path, threading.RLock] = {}


def load_module(source: str) -> ModuleType:
    """Import `package.module`, or the file `path/name.py` under a name that clashes with nothing.

    A file runs once, and again when it has been edited.
    """
    if not source.endswith(".py"):
        return importlib.import_module(source)
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"There is no file {source}.")
    with _file_locks.setdefault(path, threading.RLock()):  # Another thread may be half way through the file.
        return _run_file(source, path)


def _run_file(source: str, path: Path) -> ModuleType:
    name = re.sub(r"\W", "_", f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}")
    text = path.read_bytes()
    if _loaded_texts.get(name, text) != text:
        if hasattr(getattr(sys.modules.get(name), "GAME", None), "rules"):
            raise ValueError(f"{source} has changed since its game was loaded. Restart Python to play the new one.")
        sys.modules.pop(name, None)
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # Like a script, the file may import its neighbours.
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            exec(compile(text, path, "exec", dont_inherit=True), vars(module))  # A .pyc can miss a quick edit.
        except BaseException:
            del sys.modules[name]
            raise
        _loaded_texts[name] = text
    return sys.modules[name]
