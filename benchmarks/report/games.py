"""The parts of the report that show single games: the forfeits and the replays."""

from pathlib import Path

from cardzoo import envs
from cardzoo.benchmarks.report.sample_games import is_forfeit, samples
from cardzoo.benchmarks.tournaments import formatting
from cardzoo.benchmarks.tournaments.results import GameResults, Results
from cardzoo.envs.rendering.pages import Replays, escape
from cardzoo.envs.replays import Replay

_MOST_MOVES_SHOWN = 500


def note(text: str, kind: str = "note") -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


def forfeits(game: GameResults) -> str:
    parts = []
    for lost in game.forfeits:
        detail = "\n".join(map(escape, lost.detail.splitlines()))
        parts.append(note(formatting.forfeits(lost), "forfeit") + f"<pre>{detail}</pre>")
    return "".join(parts) or note("None.")


def replays(folder: Path, results: Results) -> str:
    # A folder may come from anyone, so a game of somebody's own is never loaded just because the folder names it.
    known = [game for game in results.games if game.id in envs.GAMES]
    notes = [
        note(f"{game.id} is not loaded, so it has no replays. Name the game's file in the command.", "warning")
        for game in results.games
        if game not in known
    ]
    try:
        picked = [(Replay(record), is_forfeit(record)) for record in samples(folder, known)]
    except ValueError as error:  # The figures do not rest on the records, and are still worth having.
        return note(f"No game can be replayed. {error}", "warning")
    if not picked:
        return "".join(notes)
    player = Replays()
    for replay, is_lost in picked:
        first = max(replay.length - _MOST_MOVES_SHOWN, 0)
        title = replay.title + ", a forfeit" * is_lost + f", last {_MOST_MOVES_SHOWN} moves" * (first > 0)
        player.add(title, replay.positions(first), replay.names)
    about = "The first deal of each game's best pair in both seatings, and its first forfeit. The arrow keys step."
    return "".join([*notes, note(about), player.to_html()])
