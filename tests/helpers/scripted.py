"""A short way to script a position. Cards are separated by spaces, and moves by commas."""

import support
from cardzoo import envs


def moves(text):
    return {move.strip() for move in text.split(",")}


def cards(text):
    return set(text.split())


class Table:
    """An environment on a stacked deal, read through its public interface and by seat number."""

    def __init__(self, game, *, hands=None, down=None, stock=None, dealer=None, seed=0, **options):
        deal = {
            "hands": hands and [hand.split() for hand in hands],
            "down": down and [row.split() for row in down],
            "stock": stock and stock.split(),
            "dealer": dealer,
        }
        self.env = envs.make(game, **options)
        self.env.reset(seed=seed, options={"deal": {key: part for key, part in deal.items() if part is not None}})

    def play(self, script, times=1):
        for move in script.split(",") * times:
            self.env.step(move.strip())
        return self

    def hand(self, seat):
        return sorted(self.env.view(f"player_{seat}")["hand"])

    def by_seat(self, values):
        return [values[player] for player in self.env.possible_agents]

    @property
    def turn(self):
        return self.env.possible_agents.index(self.env.agent_selection)

    @property
    def legal(self):
        return set(support.legal_names(self.env))

    @property
    def scores(self):
        return [info["score"] for info in self.by_seat(self.env.infos)]

    @property
    def rewards(self):
        return [round(reward, 4) for reward in self.by_seat(self.env.rewards)]

    @property
    def status(self):
        (flags,) = set(zip(self.by_seat(self.env.terminations), self.by_seat(self.env.truncations), strict=True))
        return {(False, False): "playing", (True, False): "finished", (False, True): "truncated"}[flags]
