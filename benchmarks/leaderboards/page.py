"""A leaderboard as one page that loads nothing. All that entrants wrote, their names too, passes through `escape`."""

from collections.abc import Iterable
from importlib import resources

from cardzoo.benchmarks.leaderboards.board import Version
from cardzoo.benchmarks.leaderboards.results import Leaderboard, Rank, Trouble, listing
from cardzoo.benchmarks.report.document import STYLE, table
from cardzoo.benchmarks.report.games import note
from cardzoo.benchmarks.tournaments import tables
from cardzoo.benchmarks.tournaments.plan import option_flags
from cardzoo.envs.registry import make_variant, stored_game
from cardzoo.envs.rendering.pages import Replays, escape, link_to, page
from cardzoo.envs.rendering.wording import options_in_words
from cardzoo.envs.replays import Replay
from cardzoo.envs.util.files import AnyPath, replacing
from cardzoo.envs.util.text import command_line

# Drawing a move for all eyes takes milliseconds and some hundred bytes. So a large class gets the games' last moves.
_MOVES_OF_TOP_GAME, _MOVES_OF_TRIALS, _FEWEST_MOVES = 400, 1500, 10
_LATEST_VERSIONS, _MOST_ERRORS = 20, 10


def write_page(board: Leaderboard, path: AnyPath) -> None:
    """Write a leaderboard as one HTML file that is fit to publish: it holds no seed and no rated deal."""
    player, links = _games_to_watch(board)
    names = [*(each.agent for each in board.ranks), *(each.agent for each in board.broken)]
    broken = [f"<li><strong>{escape(each.agent)}</strong>: {escape(each.reason)}</li>" for each in board.broken]
    sections = {
        "Standings": _standings(board),
        "Not rated": f'<ul class="broken">{"".join(broken)}</ul>' if broken else "",
        "Entrants": "".join(_entrant(board, name, links.get(name)) for name in names),
        "Games to watch": player,
        "Taking part": _taking_part(board),
    }
    anchors = {title: title.lower().replace(" ", "-") for title, body in sections.items() if body}
    parts = ["<nav>", *(f'<a href="#{anchor}">{title}</a> ' for title, anchor in anchors.items()), "</nav>"]
    parts += [f'<h2 id="{anchor}">{title}</h2>{sections[title]}' for title, anchor in anchors.items()]
    style = STYLE + resources.files(__package__).joinpath("leaderboard.css").read_text(encoding="utf-8")
    title = f"{stored_game(board.game).title}: {'final standings' if board.final else 'leaderboard'}"
    with replacing(path) as file:
        file.write(page(title, "".join(parts), style))


def _standings(board: Leaderboard) -> str:
    about = (
        f"Every two entrants played {board.deals:,} deals twice, with the seats swapped. Built-in agents have no rank, "
        f"and {board.anchors[0]} is rated 0. Where several ranks are possible, the games cannot tell those entrants "
        "apart."
    )
    return note(about) + table("standings", listing(board)) if board.standings else note("Nobody is rated yet.")


def _entrant(board: Leaderboard, name: str, link: str | None) -> str:
    place = next((each for each in board.ranks if each.agent == name), None)
    errors = sorted((each for each in board.errors if each.agent == name), key=lambda each: -each.count)
    parts = [note(_differences(board, place))] if place else []
    parts += [note(each.reason, "warning") for each in board.broken if each.agent == name]
    parts += [f'<p><a href="{escape(link)}">Watch a game of its trial</a></p>'] if link else []
    parts += [_history(board.history[name])] if name in board.history else []
    parts += map(_error, errors[:_MOST_ERRORS])
    state = f"rank {place.rank}" if place else "not rated"
    state += f", {len(errors)} error{'s' * (len(errors) > 1)}" if errors else ""
    return f"<details><summary><strong>{escape(name)}</strong> <span>{state}</span></summary>{''.join(parts)}</details>"


def _differences(board: Leaderboard, own: Rank) -> str:
    """Among the entrants, at the 95% level."""
    others = [each for each in board.ranks if each is not own]
    below = [each.agent for each in others if each.agent in own.surely_above]
    above = [each.agent for each in others if own.agent in each.surely_above]
    close = [each.agent for each in others if each.agent not in (*below, *above)]
    groups = {"Surely stronger than": below, "Too close to tell from": close, "Surely weaker than": above}
    return " ".join(f"{words}: {', '.join(names)}." for words, names in groups.items() if names) or "It is alone."


def _history(versions: list[Version]) -> str:
    def rating(each: Version) -> Iterable[str]:
        if each.elo is None or each.elo_low is None or each.elo_high is None:
            return "-", "not rated"
        return tables.rating(each.elo, each.elo_low, each.elo_high)

    rows = [[f"{number}: {each.since}", *rating(each)] for number, each in enumerate(versions, 1)]
    return table("history", tables.Listing(["version"], ["last Elo", "95% interval"], rows[::-1][:_LATEST_VERSIONS]))


def _error(error: Trouble) -> str:
    games = f"{error.count:,} {'rated' if error.rated else 'trial'} game{'s' * (error.count > 1)}"
    words = f'<p class="forfeit">It forfeited {games} ({escape(error.cause)}).</p>'
    detail = "\n".join(map(escape, (error.detail or "").splitlines()))
    return f"{words}<pre>{detail}</pre>" if detail else words


def _games_to_watch(board: Leaderboard) -> tuple[str, dict[str, str]]:
    """The player, and the link to each entrant's trial."""
    player, links = Replays(), {}
    for number, record in enumerate(board.records):
        replay, entrants = Replay(record), set(record["notes"]["seats"]) - set(board.anchors)
        is_trial = len(entrants) == 1
        room = max(_MOVES_OF_TRIALS // len(board.records), _FEWEST_MOVES) if is_trial else _MOVES_OF_TOP_GAME
        first = max(replay.length - room, 0)
        replay.add_to(player, replay.heading + f", last {room:,} moves" * (first > 0), None, first)
        if is_trial:
            links[entrants.pop()] = link_to(number, replay.length if record.get("forfeit") else first)
    about = note("These games are on deals of their own, and count for no rating. The arrow keys step through them.")
    return about + player.to_html() if board.records else "", links


def _taking_part(board: Leaderboard) -> str:
    game = stored_game(board.game)
    usual = make_variant(game, {}).options
    flags = option_flags({name: value for name, value in board.options.items() if value != usual.get(name)})
    words = ["cardzoo", "leaderboard", game.id if game.built_in else "GAME.py", "my_folder", "--try", *flags]
    command = command_line([*words, "--move-timeout", f"{board.move_timeout:g}"])
    text = (
        f"The game is {game.id}, with {options_in_words(board.options)}. A move may take {board.move_timeout:g} s. "
        "Hand in a folder or a zip file with policy.npz, policy.onnx, a bot.py with a class Bot, or a program called "
        f"run. Try it first, with cardzoo {board.version}:"
    )
    return f"{note(text)}<pre>{escape(command)}</pre>"
