"""Partnership Dominoes in pictures. The game has no table, so the chain winds in rows only to fit the picture."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.games.partnership_dominoes.words import laid_at_ends
from cardzoo.envs.kit.scene import Award, Board, Control, Group, Hands, Marker, Seat, Spot, Table, Tile, View, hand, row

_ROW = [column - 7.5 for column in range(16)]
# The squares that end b fills, in order. End a fills their mirror images.
_PATH = [(x, 0.0) for x in _ROW[9:]]
for _turn in range(1, 4):
    _xs = _ROW[:: (-1) ** _turn]
    _PATH += [(_xs[0], 1.0 - 2 * _turn), *((x, -2.0 * _turn) for x in _xs)]


def cover_cards() -> Group:
    return row("", ["5-3", "6-5", "6-6"], "tile")


def scene(view: View, hands: Hands) -> Table:
    is_counted = 0 in view["hand_sizes"] or view["passes"] == 4
    seats = [
        Seat([hand(tiles, view["hand_sizes"][seat], "tile")], [f"team {'AB'[seat % 2]}", *_voids(view, seat)])
        for seat, tiles in enumerate(view["laid_down"] if is_counted else hands)
    ]
    notes = [] if is_counted else [f"End {letter} takes a {number}." for letter, number in view["ends"].items()]
    return Table(seats, [], notes, _board(view))


def _voids(view: View, seat: int) -> list[str]:
    return [f"has no {' '.join(map(str, view['voids'][seat]))}"] * bool(view["voids"][seat])


def _board(view: View) -> Board:
    latest = view["chain"][-1]["end"]
    tiles, markers = [Tile([(6, -0.5, 0.0), (6, 0.5, 0.0)], marked=latest is None)], []
    for letter, arm in laid_at_ends(view).items():
        path = _PATH if letter == "b" else [(-x, -y) for x, y in _PATH]
        for index, (near, far) in enumerate(arm):
            halves = [(near, *path[2 * index]), (far, *path[2 * index + 1])]
            tiles.append(Tile(halves, marked=letter == latest and index == len(arm) - 1))
        markers.append(Marker(letter, *path[2 * len(arm)]))
    return Board(None, tiles, markers)


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    is_pass = move.action == "pass"
    words = f"{names[move.seat]} {'passed' if is_pass else 'laid ' + move.action.replace(' ', ' at end ')}."
    if not (before["passes"] == 3 if is_pass else before["hand_sizes"][move.seat] == 1):
        return words
    gains = [after["scores"][team] - before["scores"][team] for team in range(2)]
    result = f"team {'AB'[gains[1] > 0]} scored {max(gains)}" if any(gains) else "no points"
    return f"{words} The round is over: {result}."


def explain_scores(move: Move, before: View, after: View) -> list[Award]:
    left = [after["laid_down"][team] + after["laid_down"][team + 2] for team in range(2)]
    pips = [sum(int(number) for tile in tiles for number in tile.split("-")) for tiles in left]
    if move.action != "pass":
        losers = 1 - move.seat % 2
        return [Award(move.seat % 2, pips[losers], f"for going out, the opponents' pips ({' '.join(left[losers])})")]
    rule = f"for the lighter hands once all had passed, {min(pips)} pips against {max(pips)}"
    return [Award(pips.index(min(pips)), max(pips), rule)] if pips[0] != pips[1] else []


def explain_ending(view: View) -> str:
    if 0 in view["hand_sizes"]:
        return "A player has laid their last tile, so their team wins."
    return "Everybody passed, so the team with fewer pips left wins."


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    if action == "pass":
        return Control("Pass")
    tile, letter = action.split()
    markers = [marker for marker in _board(view).markers if marker.letter == letter]
    return Control(f"Lay {tile} at end {letter}", (Spot(view["seat"], "hand", tile), *markers))


def why_not(spot: Spot, view: View, legal: Sequence[str]) -> str | None:
    numbers = " or a ".join(map(str, dict.fromkeys(view["ends"].values())))
    return spot.card and f"{spot.card} matches neither end. They take a {numbers}."
