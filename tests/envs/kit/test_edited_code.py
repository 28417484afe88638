"""What runs is always the code that is on disk."""

import subprocess
import sys

import pytest

import support
from cardzoo import agents, envs
from cardzoo.envs.kit import fingerprint

KUHN = (support.ROOT / "examples/kuhn_poker.py").read_text()
FOLD_AND_PRINT_THE_PRIZE = """
from cardzoo import envs
env = envs.make(envs.register("game.py").name)
env.reset(seed=0)
env.step("bet")
env.step("fold")
print(max(env.view(0)["scores"]))
"""


def test_a_changed_constant_in_another_package_is_compiled_anew(cache):
    folder = cache.mkdir("prizes")  # A game is compiled anew for each new path, whatever its constants.
    source = KUHN.replace("import numpy as np", "import numpy as np\nimport pkg.prizes")
    (folder / "game.py").write_text(source.replace("1 - s.player, 1)", "1 - s.player, pkg.prizes.FOLD)"))
    (folder / "pkg").mkdir(exist_ok=True)
    (folder / "pkg/__init__.py").touch()
    for prize in (1, 50):
        (folder / "pkg/prizes.py").write_text(f"FOLD = {prize}")
        command = [sys.executable, "-B", "-c", FOLD_AND_PRINT_THE_PRIZE]
        assert int(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout) == prize


def test_every_file_that_emits_machine_code_counts_in_the_fingerprint():
    sources = [path for folder in ("envs", "agents", "benchmarks") for path in (support.ROOT / folder).rglob("*.py")]
    emitters = [path.relative_to(support.ROOT) for path in sources if "llvmlite" in path.read_text()]
    assert emitters
    assert {".".join(("cardzoo", *path.with_suffix("").parts)) for path in emitters} <= set(fingerprint._EMITTERS)


def test_an_edited_game_asks_for_a_restart(tmp_path):
    path = tmp_path / "game.py"
    path.write_text(KUHN.replace('"kuhn_poker"', '"edited_poker"'))
    assert envs.register(path) is envs.register(path)
    path.write_text(path.read_text() + "# Edited.\n")
    with pytest.raises(ValueError, match="Restart Python"):
        envs.register(path)


def test_an_edited_bot_is_loaded_again(tmp_path):
    for move in (1, 2):
        (tmp_path / "bot.py").write_text(f"class Bot:\n    def act(self, turn):\n        return {move}\n")
        assert agents.make(f"{tmp_path}/bot.py:Bot").act(None) == move
