"""Records replayed in bulk, as arrays with a row for each decision. docs/datasets.md has the columns."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core import drivers
from cardzoo.envs.core.deals import Deal, clean_deal
from cardzoo.envs.core.engine import MAX_DEAL_NUMBER, Engine
from cardzoo.envs.core.faults import located
from cardzoo.envs.core.features import features_at
from cardzoo.envs.core.origins import widened
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.core.tokens import LONGEST_ENTRY, MOST_SHOWN, Logs, Tokens, clean_length, first_logs, log_move
from cardzoo.envs.core.transitions import advance, forfeit, reward_since
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Floats, Game, Words, scratch
from cardzoo.envs.kit.intrinsics.primitives import copy_state, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import is_among
from cardzoo.envs.kit.state import FINISHED, FORFEITED, PLAYING, TRUNCATED
from cardzoo.envs.record_files import read_values
from cardzoo.envs.records import check_shape, clean_record, entrants_of, handovers, replay
from cardzoo.envs.registry import find_game, make_variant, stored_game
from cardzoo.envs.util.files import AnyPath, resolve
from cardzoo.envs.util.names import unknown

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None
TOKENS: Any = None

Columns = dict[str, NDArray[Any]]

_ENDINGS = {PLAYING: "unfinished", FINISHED: "finished", TRUNCATED: "truncated", FORFEITED: "forfeit"}
_NOBODY = -1


def dataset(
    records: AnyPath | Iterable[Mapping[str, Any]],
    *,
    game: str | None = None,
    entrant: str | None = None,
    tokens: int | None = None,
    features: bool = False,
    state: bool = False,
) -> Columns:
    """Replay records, or a file of them, into a dict of arrays with a row for each decision.

    The keys are `game`, `move`, `seat`, `entrant`, `observation`, `action_mask`, `action`, `return` and `ending`.

    Args:
        records: The records, or the path of a file that holds them.
        game: Keep only the records of this game. Without it, all records must be of one game.
        entrant: Keep only the decisions of the entrant with this name.
        tokens: Add this many tokens of what the seat has seen.
        features: Add `position_features`, and `move_features`, which has a row for each legal move.
        state: Add the whole position, including the hidden cards.
    """
    if isinstance(records, str | os.PathLike):
        if resolve(records).is_dir():
            raise ValueError(f"{records} is a folder. Use `cardzoo dataset`, or pass benchmarks.load_records(folder).")
        placed = read_values(records)
    else:
        listed = [records] if isinstance(records, Mapping) else records
        placed = ((f"Record {number}", record) for number, record in enumerate(listed, 1))
    (whole,) = pieces(placed, Request(game, entrant, tokens, features, state))
    return whole.columns


class Request(NamedTuple):
    """Which rows and columns are wanted, as in the arguments of `dataset`."""

    game: str | Game | None = None
    entrant: str | None = None
    tokens: int | None = None
    features: bool = False
    state: bool = False


class Piece(NamedTuple):
    game: Game
    columns: Columns


def pieces(placed: Iterable[tuple[str, Any]], request: Request, size: int | None = None) -> Iterator[Piece]:
    """A data set in pieces of whole games, each of about `size` moves. Each record comes after its place in a file."""
    if request.tokens is not None:
        clean_length(request.tokens, 1)
    games: list[_Played] = []
    moves = 0
    for played in _Reader(request).games(placed):
        if size is not None and moves >= size:
            yield _piece(games, request)
            games, moves = [], 0
        games.append(played)
        moves += len(played.actions) + 1
    yield _piece(games, request)


class _Played(NamedTuple):
    """A record whose names have been read, but whose moves have not been tried yet."""

    number: int
    place: str
    record: dict[str, Any]
    variant: Variant
    seed: int
    deal: Deal | None
    actions: bytes
    culprit: int  # The seat that forfeited.
    stretches: list[tuple[int, list[str]]]  # So many moves, with these entrants in the seats.


class _Reader:
    """Picks the records that were asked for, and refuses a mix of games."""

    def __init__(self, request: Request) -> None:
        self._wanted = None if request.game is None else find_game(request.game)
        self._entrant = request.entrant
        self._variants: dict[str, Variant | None] = {}
        self._game: Game | None = None
        self._numbers: dict[str, int] = {}
        self._skipped: dict[str, None] = {}  # The games that were left out, in order.

    def games(self, placed: Iterable[tuple[str, Any]]) -> Iterator[_Played]:
        entrants: set[str] = set()
        for number, (place, value) in enumerate(placed):
            try:
                played = self._read(number, place, check_shape(value))
            except ValueError as error:
                raise ValueError(f"{place}: {error}") from None
            if played is not None:
                names = {name for _, seats in played.stretches for name in seats}
                entrants |= names
                if self._entrant is None or self._entrant in names:
                    yield played
        if self._wanted and self._game is None and self._skipped:
            raise ValueError(f"There is no record of {self._wanted.id}, only of {', '.join(self._skipped):.300}.")
        if self._game is None:
            raise ValueError("There are no records to make a data set from.")
        if self._entrant is not None and self._entrant not in entrants:
            if not entrants:
                raise ValueError("These records do not name their entrants, so none can be picked.")
            raise unknown("entrant", self._entrant, sorted(entrants))

    def _read(self, number: int, place: str, record: dict[str, Any]) -> _Played | None:
        if (key := repr((record["game"], record["options"]))) not in self._variants:
            self._variants[key] = self._variant_of(record)
        if (variant := self._variants[key]) is None:
            return None
        seed, deal_number, culprit = resolve_seed(record["seed"]), record["deal_number"], record.get("forfeit")
        if not (
            type(deal_number) is int
            and 0 <= deal_number <= MAX_DEAL_NUMBER
            and (culprit is None or culprit in variant.player_names)
            and self._numbers.keys() >= set(record["moves"])
        ):
            record = clean_record(record)  # It was typed by hand, or is damaged. This is many times as slow.
        deal = None if record.get("deal") is None else clean_deal(variant, record["deal"])
        actions = bytes(map(self._numbers.__getitem__, record["moves"]))
        culprit = _NOBODY if culprit is None else variant.player_names.index(record["forfeit"])
        stretches = _stretches(record, variant.players)
        return _Played(number, place, record, variant, seed, deal, actions, culprit, stretches)

    def _variant_of(self, record: dict[str, Any]) -> Variant | None:
        try:
            game = stored_game(record["game"])
        except ValueError as error:
            if self._wanted is None:
                raise ValueError(f"{error} For a game of your own, register it, or give its file to --game.") from None
            self._skipped[str(record["game"])] = None  # Somebody's own game, which need not be loaded to be left out.
            return None
        if self._wanted not in (None, game):
            self._skipped[game.id] = None
            return None
        if self._game is None:
            self._game, self._numbers = game, {name: number for number, name in enumerate(game.actions)}
        if game is not self._game:
            raise ValueError(
                f"This is a game of {game.id}, but earlier ones are of {self._game.id}. "
                f"A data set holds one game: pick it with --game {game.id}, or with game= in Python."
            )
        return make_variant(game, record["options"])


def _stretches(record: dict[str, Any], players: int) -> list[tuple[int, list[str]]]:
    length = len(record["moves"])
    edges = [0, *(min(each.until, length) for each in handovers(record)), length]
    seated = [(end - start, entrants_of(record, start)) for start, end in itertools.pairwise(edges)]
    return [(moves, seats if len(seats) == players else []) for moves, seats in seated]


def _piece(games: list[_Played], request: Request) -> Piece:
    variant = max((each.variant for each in games), key=lambda each: each.players)
    lengths = np.array([len(each.actions) for each in games])
    ends, actions = lengths.cumsum(), np.frombuffer(b"".join(each.actions for each in games), np.uint8).astype(np.int64)
    first = _first_positions(games)
    last, positions = first.copy(), np.empty((len(actions), first.shape[1]), np.int64)
    culprits, returns = np.array([each.culprit for each in games]), np.empty(len(actions), np.float32)
    with located(variant, last):
        damaged = _replay_games(variant.game)(last, ends, actions, culprits, positions, returns)
    if damaged != _NOBODY:
        _explain(games[damaged])
    seats = variant.field(positions, "player")
    entrants = _entrants(games, seats)
    rows = np.arange(len(actions)) if request.entrant is None else np.flatnonzero(entrants == request.entrant)
    owners = np.repeat(np.arange(len(games)), lengths)[rows]
    observation, mask = _seen(variant, positions, rows, seats[rows])
    columns = {
        "game": np.array([each.number for each in games])[owners],
        "move": rows - (ends - lengths)[owners],
        "seat": seats[rows],
        "entrant": entrants[rows],
        "observation": observation,
        "action_mask": mask,
        "action": actions[rows],
        "return": returns[rows],
        "ending": np.array([_ENDINGS[status] for status in variant.field(last, "status").tolist()])[owners],
    }
    if request.tokens is not None:
        columns["tokens"] = _tokens(variant, first, positions, ends, actions, rows, request.tokens)
    if request.features:
        found = features_at(variant.game, positions, rows)
        columns |= {"position_features": found.position, "move_features": found.moves}
    if request.state:
        hidden = np.zeros((len(rows), variant.game.hidden.size), np.float32)
        drivers.reveal_rows(variant.game)(positions[rows], hidden)
        columns["state"] = np.hstack([_seen(variant, positions, rows, np.zeros_like(rows))[0], hidden])
    return Piece(variant.game, columns)


def _first_positions(games: list[_Played]) -> Words:
    states = []
    for (variant, seed), group in itertools.groupby(games, lambda each: (each.variant, each.seed)):
        numbers, deals = zip(*((each.record["deal_number"], each.deal) for each in group), strict=True)
        engine = Engine(variant, len(numbers), seed)
        engine.deal(engine.rows, numbers, deals)
        states.append(engine.states)
    return np.concatenate(states)


def _explain(damaged: _Played) -> None:
    """Raise what is wrong with a record, in the words of a replay that goes move by move."""
    try:
        replay(damaged.record)
    except ValueError as error:
        raise ValueError(f"{damaged.place}: {error}") from None
    raise ValueError(f"{damaged.place}: It replays in two ways. Run `cardzoo check` on its game.")


def _entrants(games: list[_Played], seats: Words) -> NDArray[np.str_]:
    stretches = [stretch for each in games for stretch in each.stretches]
    table = np.array([[*names, *[""] * (MAX_PLAYERS - len(names))] for _, names in stretches])
    return table[np.repeat(np.arange(len(stretches)), [moves for moves, _ in stretches]), seats]


def _seen(variant: Variant, positions: Words, rows: Words, seats: Words) -> tuple[Floats, drivers.Mask]:
    game = variant.game
    observation = np.empty((len(rows), game.observation.size), np.float32)
    mask = np.zeros((len(rows), len(game.actions)), np.int8)
    with located(variant, positions):
        drivers.observe_rows(game)(positions, rows, seats, observation)
    drivers.mask_rows(game)(positions, rows, seats, mask)
    return observation, mask


def _tokens(
    variant: Variant, first: Words, positions: Words, ends: Words, actions: Words, rows: Words, length: int
) -> Tokens:
    length = clean_length(length, len(rows))
    openings, sizes = first_logs(variant, first)
    log = widened(openings[0, 0], max(openings.shape[2], 2 * length) + 2 * LONGEST_ENTRY)
    places, tokens = np.full(len(actions), _NOBODY), np.zeros((len(rows), length), np.int32)
    places[rows] = np.arange(len(rows))
    with located(variant, positions):
        _write_tokens(variant.game)(positions, ends, actions, openings, sizes, places, log, tokens)
    return tokens


@driver
def _replay_games(
    states: Words, ends: Words, actions: Words, culprits: Words, positions: Words, returns: Floats
) -> int:
    """Play each game's moves, and keep the position before each. Returns the first game that is damaged, if any is."""
    for game in range(len(states)):
        s, start = state_at(states, game, STATE), ends[game - 1] if game else 0
        for row in range(start, ends[game]):
            if s.status != PLAYING or not is_among(rules.legal(s), actions[row]):
                return game
            copy_state(state_at(positions, row, STATE), s)
            advance(rules, s, actions[row])
        if culprits[game] != _NOBODY:
            if s.status != PLAYING or s.player != culprits[game]:
                return game
            forfeit(s)
        for row in range(start, ends[game]):
            then = state_at(positions, row, STATE)
            returns[row] = reward_since(s, then.player, then.scores)
    return _NOBODY


@driver
def _write_tokens(
    positions: Words,
    ends: Words,
    actions: Words,
    openings: Logs,
    sizes: Words,
    places: Words,
    log: Logs,
    tokens: Tokens,
) -> None:
    """Follow each seat through each game in `log`. `places` has each decision's row in the zeroed `tokens`, if any."""
    cards, length = scratch(MOST_SHOWN), tokens.shape[1]
    for game in range(len(ends)):
        for seat in range(sizes.shape[1]):
            size = sizes[game, seat]  # It is 0 for a seat that this table lacks.
            for index in range(size):
                log[index] = openings[game, seat, index]
            for row in range(ends[game - 1] if game else 0, ends[game] if size else 0):
                s = state_at(positions, row, STATE)
                if s.player == seat and places[row] != _NOBODY:
                    for back in range(1, min(size, length) + 1):
                        tokens[places[row], length - back] = log[size - back]
                if size + LONGEST_ENTRY > len(log):
                    for index in range(length):
                        log[index] = log[size - length + index]
                    size = length
                if row + 1 < ends[game]:
                    after = state_at(positions, row + 1, STATE)
                    size = log_move(rules, TOKENS, s, actions[row], after, seat, cards, log, size)
