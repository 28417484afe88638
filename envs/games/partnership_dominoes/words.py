"""Partnership Dominoes for agents that read."""

from collections.abc import Sequence

from cardzoo.envs.core.language.wording import View, bullets, by_seat, listed
from cardzoo.envs.core.variant import Variant


def rules(variant: Variant) -> str:
    target = variant.options["target"]
    return bullets(
        "There are 28 tiles, one for each pair of numbers from 0-0 to 6-6. Each of the four players is dealt seven.",
        "6-6 is laid for its owner, and the next player moves first.",
        'A move adds a tile to end a or end b of the chain, as in "6-5 a". It must bear that end\'s number.',
        'With no such move you must "pass". There is nothing to draw.',
        "Laying your last tile wins the round for your team, which scores the pips in both opponents' hands.",
        "Four passes in a row also end the round. The team with fewer pips wins it, and scores the opponents' pips. "
        "With equal pips nobody scores.",
        f"The first team to reach {target} points wins. After a move that ends a round you see the other three hands, "
        "and then the opening 6-6 among your new tiles."
        if target
        else "The team that wins the one round wins the game.",
    )


def position(view: View, names: Sequence[str]) -> list[str]:
    arms = laid_at_ends(view)
    line = [*((far, near) for near, far in reversed(arms["a"])), (6, 6), *arms["b"]]
    laid = [[link["tile"] for link in view["chain"] if link["seat"] == seat] for seat in range(4)]
    return [
        f"Your hand: {listed(view['hand'])}.",
        f"The chain, from end a to end b: {listed(f'{one}-{other}' for one, other in line)}.",
        *(f"End {letter} shows {number}." for letter, number in view["ends"].items()),
        *by_seat("Tiles in hand", view["hand_sizes"], names),
        *by_seat("Tiles laid in this round", laid, names),
        *by_seat("Numbers passed on", view["voids"], names),
        *[f"Passes in a row: {view['passes']}."] * bool(view["passes"]),
    ]


def laid_at_ends(view: View) -> dict[str, list[tuple[int, int]]]:
    """For each end, its tiles from the 6-6 outwards, each with the number that it matched first."""
    arms: dict[str, list[tuple[int, int]]] = {"a": [], "b": []}
    for link in view["chain"][1:]:
        arm = arms[link["end"]]
        near = arm[-1][1] if arm else 6
        arm.append((near, sum(map(int, link["tile"].split("-"))) - near))
    return arms


def meaning(move: str, view: View, names: Sequence[str]) -> str:
    if move == "pass":
        return ""
    tile, letter = move.split()
    return f"end {letter} then shows {sum(map(int, tile.split('-'))) - view['ends'][letter]}"
