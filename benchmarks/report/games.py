"""The parts of the report that show single games: the forfeits and the replays."""

from pathlib import Path

from cardzoo import envs
from cardzoo.benchmarks.report.sample_games import listed_errors, place_of, samples
from cardzoo.benchmarks.tournaments.game_results import Error, GameResults
from cardzoo.envs.rendering.pages import Replays, escape, link_to
from cardzoo.envs.replays import MOST_MOVES_SHOWN, Replay

# Once the page holds this many moves, it takes only the last few of each further forfeit.
_ROOM_FOR_MOVES, _LAST_FEW = 50_000, 20


def note(text: str, kind: str = "note") -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


class SingleGames:
    def __init__(self, folder: Path, games: list[GameResults]) -> None:
        self._player, self._links = Replays(), dict[object, str]()
        # A folder may come from anyone, so a game of somebody's own is never loaded just because the folder names it.
        known = [game for game in games if game.id in envs.GAMES]
        self._warnings = [
            f"{game.id} is not loaded, so it has no replays. Name the game's file in the command."
            for game in games
            if game not in known
        ]
        try:
            picked = [(record, Replay(record)) for record in samples(folder, known)]
        except ValueError as error:  # The figures do not rest on the records, and are still worth having.
            picked, self._warnings = [], [f"No game can be replayed. {error}"]
        room = _ROOM_FOR_MOVES
        for number, (record, replay) in enumerate(picked):
            is_forfeit = record.get("forfeit") is not None
            shown = min(replay.length, _LAST_FEW if is_forfeit and room < 0 else MOST_MOVES_SHOWN)
            title = replay.title + ", a forfeit" * is_forfeit + f", last {shown:,} moves" * (shown < replay.length)
            replay.add_to(self._player, title, None, replay.length - shown)
            self._links[place_of(record)] = link_to(number, replay.length)
            room -= shown

    def forfeits(self, game: GameResults) -> str:
        errors = listed_errors(game)
        parts = [self._forfeit(game, error) for error in errors]
        if rarer := len(game.errors) - len(errors):
            parts.append(note(f"{rarer:,} rarer errors are left out. The folder's results.json has them all."))
        return "".join(parts) or note("None.")

    def replays(self) -> str:
        about = "The first deal of each game's best entrants, and the first game of each error. The arrow keys step."
        warnings = "".join(note(text, "warning") for text in self._warnings)
        return warnings + (note(about) + self._player.to_html() if self._links else "")

    def _forfeit(self, game: GameResults, error: Error) -> str:
        games = "1 game" if error.count == 1 else f"{error.count:,} games"
        words = f"{error.agent} forfeited {games} ({error.cause}). The first was deal {error.deal}"
        words += f" against {error.opponent}"
        if error.move is not None:
            words += f", in seat {error.seat} at move {error.move}"
        if error.tried is not None:
            words += f", where it tried {error.tried}"
        link = self._links.get((game.id, error.deal, tuple(error.seats), True))
        anchor = f' <a href="{escape(link)}">See the position</a>' if link else ""
        detail = "\n".join(map(escape, error.detail.splitlines()))
        return f'<p class="forfeit">{escape(words)}.{anchor}</p><pre>{detail}</pre>'
