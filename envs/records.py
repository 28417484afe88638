"""Checking a game's record, replaying it, and saying who played it. docs/records.md has the format."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from cardzoo.envs.aec import CardEnv
from cardzoo.envs.core.actions import NO_ACTION, IllegalActionError
from cardzoo.envs.core.engine import RECORD_FORMAT
from cardzoo.envs.kit import Integer
from cardzoo.envs.kit.options import is_integer
from cardzoo.envs.registry import make_variant, stored_game
from cardzoo.envs.util.names import unknown
from cardzoo.envs.util.schema import checked


class _Record(msgspec.Struct):
    """What is `Any` here is checked by the call that takes it, since it may also come as a NumPy value."""

    format: Any
    game: Any
    options: dict[str, Any]
    seed: Any
    deal_number: Any
    moves: list[str]
    deal: Any = None
    forfeit: str | None = None
    notes: Any = None


class Handover(msgspec.Struct):
    """Who made the moves before the seats changed hands, in a game that went on from another."""

    seats: list[str]
    until: Annotated[int, msgspec.Meta(ge=0)]  # How many moves had been made.


def replay(
    record: Mapping[str, Any], moves: int | None = None, *, on_illegal: str = "raise", render_mode: str | None = None
) -> CardEnv:
    """Make an environment that stands at the end of a record or, if `moves` is given, after that many moves."""
    record = check_shape(record)
    moves = Integer("moves", None, "", 0, len(record["moves"])).clean(moves)
    env = CardEnv(make_variant(stored_game(record["game"]), record["options"]), on_illegal, render_mode)
    wanted = env.on_illegal, env.render_mode
    env.on_illegal, env.render_mode = "raise", None  # The record's own moves neither forfeit nor open a window.
    env.reset(record["seed"], {"deal_number": record["deal_number"], "deal": record.get("deal")})
    for number, move in enumerate(record["moves"][:moves], 1):
        if _is_over(env):
            raise IllegalActionError(f"Move {number}, {move!r:.60}, comes after the end of the game.")
        try:
            env.step(move)
        except IllegalActionError as error:
            raise IllegalActionError(f"Move {number}: {error}") from None
    if moves is None and record.get("forfeit") is not None:
        if _is_over(env) or str(record["forfeit"]).strip().lower() != env.agent_selection:
            raise ValueError(f"The record says that {record['forfeit']!r:.60} forfeits, but it is not their turn.")
        env.on_illegal = "forfeit"
        env.step(NO_ACTION)
    env.on_illegal, env.render_mode = wanted
    return env


def _is_over(env: CardEnv) -> bool:
    return env.terminations[env.agent_selection] or env.truncations[env.agent_selection]


def clean_record(record: Any) -> dict[str, Any]:
    """The record as `env.record()` would have written it, with its notes. Raises if it does not replay."""
    record = check_shape(record)
    return replay(record).record() | ({"notes": record["notes"]} if "notes" in record else {})


def check_shape(record: Any) -> dict[str, Any]:
    """The record with its keys in small letters, once it has all that it needs. The moves are not played."""
    record = fold_keys(record, "A record")
    version = record.get("format", RECORD_FORMAT)
    if not is_integer(version) or version < 1:
        raise ValueError(f"The record's format must be a whole number such as 1, not {version!r:.60}.")
    if version > RECORD_FORMAT:
        raise ValueError(f"The record has format {version}, and this cardzoo reads up to {RECORD_FORMAT}. Upgrade it.")
    for key in ("options", "deal"):
        if record.get(key) is not None:
            record[key] = fold_keys(record[key], f"The record's {key}")
    if stray := [key for key in record if key not in _Record.__struct_fields__]:
        raise ValueError(f"{unknown('record key', stray[0], _Record.__struct_fields__)} Your own data goes in 'notes'.")
    checked({key: value for key, value in record.items() if value is not None}, _Record, "record")
    return record


def fold_keys(mapping: Any, what: str) -> dict[str, Any]:
    if not isinstance(mapping, Mapping):
        raise ValueError(f"{what} must be a JSON object, not {mapping!r:.60}.")
    folded = {str(key).strip().lower(): value for key, value in mapping.items()}
    if len(folded) < len(mapping):
        raise ValueError(f"{what} has two keys that differ only in case or spacing. Keep one.")
    return folded


def entrants_of(record: Mapping[str, Any], move: int | None = None) -> list[str]:
    """Who sat in each seat at the end, or for one move, counted from 0. It is empty if the notes do not say."""
    if move is not None and (earlier := [each for each in handovers(record) if move < each.until]):
        return earlier[0].seats
    seats = _notes(record).get("seats")
    return seats if isinstance(seats, list) and all(isinstance(name, str) for name in seats) else []


def handovers(record: Mapping[str, Any]) -> list[Handover]:
    if (earlier := _notes(record).get("earlier")) is None:
        return []
    try:
        return sorted(msgspec.convert(earlier, list[Handover]), key=lambda each: each.until)
    except msgspec.ValidationError:  # Notes are free, so this key may be a user's own.
        return []


def handover_notes(record: Mapping[str, Any], move: int, origin: Any) -> dict[str, Any]:
    """The notes for a game that goes on from a record after `move` moves. `origin` says where that record is."""
    earlier = [each for each in handovers(record) if each.until < move]
    earlier.append(Handover(entrants_of(record, move - 1), move))
    return {"earlier": msgspec.to_builtins(earlier), "origin": origin}


def _notes(record: Mapping[str, Any]) -> Mapping[str, Any]:
    return notes if isinstance(notes := record.get("notes"), Mapping) else {}
