"""A training run's folder: its checkpoint, and the logs that derive from it."""

import csv
import importlib.util
import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from cardzoo.agents.players.network.archive import Arrays, read_archive, reading, write_archive
from cardzoo.agents.training.ppo.config import Config
from cardzoo.agents.training.ppo.older_formats import upgraded
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import replacing, unless_in_use
from cardzoo.envs.util.run_folder import Layout
from cardzoo.envs.util.schema import checked
from cardzoo.envs.util.text import printable

FORMAT = 3
CHECKPOINT, POLICY, LOG, CURVE, BOARD = "checkpoint.npz", "policy.npz", "log.csv", "curve.png", "tensorboard"
SNAPSHOTS = "snapshots"
SCORE, EXPLOITABILITY = "score_vs_", "exploitability"
_CLOCKS = ("steps", "seconds", "cpu_seconds")
_FIGURES = ("mean_return", "mean_length", "entropy", "value_loss", "explained_variance", "approx_kl")
_Column = Annotated[str, msgspec.Meta(pattern=rf"^({'|'.join((*_CLOCKS, *_FIGURES, EXPLOITABILITY))})\Z|^{SCORE}")]

Row = dict[str, Any]  # Of the log: one from before training, and one from after each round.

LAYOUT = Layout(
    "a training run",
    header=CHECKPOINT,
    files=(LOG, CURVE, BOARD, SNAPSHOTS, "*.npz", "*.onnx", "*.json", "*.jsonl", "*.gz"),  # Also other runs' results.
    lock=".training.lock",
)


class _Header(msgspec.Struct):
    plan: dict[str, Any]  # A `Config`, as it was in that format.
    log: Annotated[list[dict[_Column, int | float]], msgspec.Meta(min_length=1)]
    pool: Annotated[int, msgspec.Meta(ge=0, le=32)]
    format: int = FORMAT

    def __post_init__(self) -> None:
        for row in self.log:
            if not all(row[name] >= 0 for name in _CLOCKS) or type(row["steps"]) is not int:
                raise ValueError("its steps and seconds must count up from 0")


@dataclass
class Checkpoint:
    config: Config
    log: list[Row]
    pool: list[Arrays]  # The past selves, oldest first.
    model: Arrays

    def save(self, path: Path) -> None:
        arrays = dict(self.model)
        for index, snapshot in enumerate(self.pool):
            arrays |= {f"pool.{index}.{name}": array for name, array in snapshot.items()}
        header = _Header(msgspec.to_builtins(self.config), self.log, len(self.pool))
        write_archive(path, "checkpoint", header, arrays, FORMAT)

    @staticmethod
    def load(path: Path, with_arrays: bool = True) -> "Checkpoint":
        header, arrays = read_archive(path, "checkpoint", _Header, with_arrays=with_arrays, newest=FORMAT)
        with reading(path, "checkpoint"):
            plan, arrays = (header.plan, arrays) if header.format == FORMAT else upgraded(header.plan, arrays)
            config = checked(plan, Config, "plan")
        pool = [
            {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            for prefix in (f"pool.{index}." for index in range(header.pool))
        ]
        return Checkpoint(config, header.log, pool, arrays)


def is_run(folder: Path) -> bool:
    return (folder / CHECKPOINT).is_file()


def read_run(folder: Path) -> tuple[Config, list[Row]]:
    """A run's config and log, without its arrays. It may be under way, and nothing that it names is run."""
    checkpoint = Checkpoint.load(folder / CHECKPOINT, with_arrays=False)
    return checkpoint.config, checkpoint.log


def read_log(folder: Path) -> list[Row]:
    return read_run(folder)[1]


def policy_files(folder: Path) -> list[Path]:
    """A run's policy and then its snapshots, newest first."""
    kept = [path for path in (folder / SNAPSHOTS).glob("*") if path.stem.isascii() and path.stem.isdigit()]
    paths = [*folder.glob("policy.*"), *sorted(kept, key=lambda path: -int(path.stem))]
    return [path for path in paths if path.suffix in (".npz", ".onnx") and path.is_file()]


def write_log(folder: Path, log: list[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys([*(name for row in log for name in row), *_FIGURES])))
    writer.writeheader()
    writer.writerows(log)
    with unless_in_use(), replacing(folder / LOG) as file:
        file.write(text.getvalue().encode())


def draw_curve(folder: Path, title: str, log: list[Row]) -> None:
    if not importlib.util.find_spec("matplotlib"):
        return
    from matplotlib.figure import Figure  # Unlike pyplot, this opens no window.

    panels = 1 + (EXPLOITABILITY in log[-1])
    figure = Figure(figsize=(7, 1 + 3 * panels), layout="constrained")
    axes, *lower = figure.subplots(panels, sharex=True, squeeze=False)[:, 0]
    axes.set(title=title, ylabel="share of the wins", ylim=(0, 1))
    [axes, *lower][-1].set(xlabel="million learner steps")
    axes.axhline(0.5, color="grey", linewidth=0.8, linestyle=":")
    steps = [row["steps"] / 1e6 for row in log]
    for name in scores_in(log[-1]):
        scores = [row.get(SCORE + name, math.nan) for row in log]
        axes.plot(steps, scores, marker=".", label=f"against {printable(name):.60}")
    for label in axes.legend(loc="lower right").get_texts():
        label.set_parse_math(False)
    for panel in lower:
        values = [row.get(EXPLOITABILITY, math.nan) for row in log]
        panel.plot(steps, values, marker=".")
        panel.set(ylabel="exact exploitability", yscale="log" if any(value > 0 for value in values) else "linear")
    with unless_in_use(), replacing(folder / CURVE) as file:
        figure.savefig(file, format="png")


def scores_in(row: Row) -> dict[str, float]:
    return {name.removeprefix(SCORE): value for name, value in row.items() if name.startswith(SCORE)}


class TensorBoard:
    """The log for TensorBoard, if that is installed. Opening it drops any steps from the first row's on."""

    def __init__(self, folder: Path, first: Row) -> None:
        self._writer: Any = None
        if importlib.util.find_spec("tensorboard"):
            writer = import_extra("torch.utils.tensorboard", "train").SummaryWriter
            self._writer = writer(folder / BOARD, purge_step=first["steps"])
        self.add(first)

    def add(self, row: Row) -> None:
        if self._writer:
            for name in row.keys() - _CLOCKS:
                self._writer.add_scalar(name, row[name], row["steps"])
            self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
