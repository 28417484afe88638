"""One golden game of each, as text. `make golden` writes them anew: a released game that changes needs a new id."""

import hashlib
import json
from pathlib import Path

import numpy as np

import support
from cardzoo import envs
from cardzoo.envs.kit import roll

FOLDER = Path(__file__).parent / "golden"
OPTIONS = {"belote": {"target": 200}, "dominoes": {"target": 30}, "pec": {"players": 2, "mistakes": True}}
OPTIONS |= {"belote_melds": {"target": 300}, "partnership_dominoes": {"target": 50}}
SPELLED_OUT = (0, 25)  # The moves before which the whole encoding is listed, and not just hashed.


def fingerprint(arrays):
    return hashlib.sha256(np.rint(np.concatenate(arrays).astype(float) * 9973).astype("<i4").tobytes()).hexdigest()[:8]


def spelled_out(env):
    yield f"view {json.dumps(env.view(env.agent_selection))}"
    observation = env.observe(env.agent_selection)["observation"]
    for name, part in envs.GAMES[env.metadata["name"]].observation.items():
        values = " ".join(f"{index}={value:.3g}" for index, value in enumerate(observation[part].tolist()) if value)
        yield f"  {name}: {values}".rstrip()


def playthrough(game):
    env = envs.make(game, reward="points", max_steps=400, **OPTIONS.get(envs.GAMES[game].name, {}))
    env.reset(seed=1)
    lines = [f"{env.metadata['name']} {json.dumps(env.record()['options'])}", f"actions {', '.join(env.action_names)}"]
    for number in range(400):
        if support.is_over(env):
            break
        if number in SPELLED_OUT:
            lines += spelled_out(env)
        player, legal = env.agent_selection, support.legal_names(env)
        encodings = fingerprint([env.state(), *(env.observe(each)["observation"] for each in env.possible_agents)])
        move = legal[roll(1, number, len(legal))]
        env.step(move)
        shown = " ".join(env.history("player_0")[-1].shown)
        paid = [round(reward, 3) for reward in env.rewards.values()]
        extras = (f" shows {shown}" if shown else "") + (f" pays {paid}" if any(paid) else "")
        lines.append(f"{encodings} {player} [{', '.join(legal)}] {move}{extras}")
    return "\n".join([*lines, *spelled_out(env)]) + "\n"


def path_of(game):
    return FOLDER / f"{envs.GAMES[game].id}.txt"


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in support.EVERY_ID:
        path_of(name).write_text(playthrough(name), encoding="utf-8")
