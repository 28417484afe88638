"""Dominoes for agents that read."""

from collections.abc import Sequence

from cardzoo.envs.core.language.wording import View, bullets, by_seat, counted, listed
from cardzoo.envs.core.variant import Variant

_WAYS = ("straight", "left", "right")


def rules(variant: Variant) -> str:
    chosen, tiles = variant.setup.fields, [variant.game.cards[tile] for tile in variant.setup.deck]
    width, height = chosen["table"]
    table = (
        f"The table is {width} squares from west to east and {height} from south to north, with the first tile at its "
        "centre. A tile is two squares long and one wide, and may cross neither another tile nor the edge.",
        'A plain tile goes "straight", "left" or "right" from the end, as seen walking out along the chain. If several '
        "have room, you choose one in a second move. A double lies across the end, and the next tile goes straight on. "
        "An end without room is blocked.",
    )
    return bullets(
        f"There are {len(tiles)} tiles, one for each pair of numbers from {tiles[0]} to {tiles[-1]}.",
        f"Both players are dealt {counted(chosen['hand_size'], 'tile')}, and the rest are the stock. The highest "
        "double dealt, or else the tile with the most pips, is laid for its owner. The other player moves first.",
        f'A move adds a tile to end a or end b of the chain, as in "{tiles[-2]} a". It must bear that end\'s number.',
        *(table if width else ()),
        'With no such move you must "draw" a tile and try again. Once the stock is down to '
        f'{counted(chosen["reserve"], "tile")}, you must "pass" instead.',
        "Laying your last tile wins the round, and scores the pips in the other hand. Two passes in a row also end "
        "it: the hand with fewer pips wins, and scores the difference.",
        f"The first to reach {chosen['target']} points wins. After a move that ends a round you see the other hand, "
        "then your new hand, and last the tile that opens the next round."
        if chosen["target"]
        else "Whoever wins the one round wins the game.",
    )


def position(view: View, names: Sequence[str]) -> list[str]:
    steering = view["steering"]
    return [
        f"Your hand: {listed(view['hand'])}.",
        f"The chain, from end a to end b: {listed(_in_a_line(view))}.",
        *(_end(letter, end, bool(view["options"].get("table"))) for letter, end in view["ends"].items()),
        *([f"You are laying {steering['tile']} at end {steering['end']}: choose its way."] if steering else []),
        *by_seat("Tiles in hand", view["hand_sizes"], names),
        f"The stock has {counted(view['stock'], 'tile')}.",
        *["The other player has passed."] * bool(view["passes"]),
    ]


def _in_a_line(view: View) -> list[str]:
    """Each tile with its numbers in the order in which they lie."""
    opening, *rest = view["chain"]
    line = [sorted(half[0] for half in opening["halves"])]  # Its high number points to end b.
    for link in rest:
        numbers = [half[0] for half in link["halves"]]
        line = [numbers[::-1], *line] if link["end"] == "a" else [*line, numbers]
    return [f"{first}-{second}" for first, second in line]


def _end(letter: str, end: View, has_table: bool) -> str:
    if end["blocked"] or not has_table:
        return f"End {letter} shows {end['number']}{', and is blocked' * end['blocked']}."
    room = listed("a double" if way == "double" else way for way in end["room"])
    free = listed(f"{distance:g} {way}" for distance, way in zip(end["free"], _WAYS, strict=False))
    return (
        f"End {letter} shows {end['number']}, and heads {end['heading']} from x={end['x']:g}, y={end['y']:g}. "
        f"It has room for: {room}. Clear squares, up to 6: {free}."
    )


def meaning(move: str, view: View, names: Sequence[str]) -> str:
    if not move[0].isdigit():
        return ""
    tile, letter = move.split()
    return f"end {letter} then shows {sum(map(int, tile.split('-'))) - view['ends'][letter]['number']}"
