"""What the tests of leaderboards hand in."""

import io
import zipfile
from pathlib import Path

import numpy as np

from cardzoo import envs
from cardzoo.agents.players.network.network import Network, encoding_of
from helpers.tournaments import GAME, TWO

RUN = {"options": TWO, "deals": 4, "seed": 987_654_321, "trusted": True}


def picks(index, first_line="pass"):
    return f"class Bot:\n    def act(self, turn):\n        {first_line}\n        return turn.legal_actions[{index}]\n"


def hand_in(name, files):
    for path, content in files.items():
        (path := Path("submissions", name, path)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def hand_in_policy(name, seed):
    game = envs.GAMES[GAME]
    weights = np.random.default_rng(seed).normal(size=(game.observation.size, len(game.actions)))
    Network(game.id, encoding_of(game), [(weights, weights[0])]).save(Path("submissions", name, "policy.npz"))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def figures(board):
    """All that the seed and the entrants decide."""
    found = board.to_json()
    for standing in found["standings"]:
        del standing["seconds_per_move"]
    return {key: found[key] for key in ("standings", "ranks", "pairs", "broken")}
