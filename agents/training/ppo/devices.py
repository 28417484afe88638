"""Where torch computes. Importing this imports torch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


def find_device(name: Any) -> torch.device:
    """`cpu`, `cuda`, `cuda:1`, `mps`, or `auto` for the first of cuda, mps and cpu that there is."""
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if not (match := re.fullmatch(r"auto|(cpu|cuda|mps)(?::(\d{1,2}))?", str(name).strip().lower())):
        raise ValueError(f"device must be cpu, cuda, mps or auto, not {name!r:.60}.")
    if not match[1]:
        return torch.device(next(kind for kind, count in counts.items() if count))
    if int(match[2] or 0) >= counts[match[1]]:
        has_support = {"cuda": torch.backends.cuda.is_built(), "mps": torch.backends.mps.is_built(), "cpu": True}
        cause = (
            f"Torch finds {counts[match[1]]} of that kind"
            if has_support[match[1]]
            else "This torch was built without it"
        )
        raise ValueError(f"There is no device {match[0]} here. {cause}. Give --device cpu, or auto.")
    return torch.device(match[0])


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's own generators, which first weights are drawn from, and leave the caller's as they were."""
    with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):  # The call below seeds only the current GPU.
                torch.cuda.manual_seed(seed)
        elif device.type == "mps":
            torch.mps.manual_seed(seed)
        yield
