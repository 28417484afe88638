"""Optional dependencies."""

import importlib
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only one of the extras installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs cardzoo's {extra!r} extra, since {error.name} is missing. "
            f'In the checkout, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
