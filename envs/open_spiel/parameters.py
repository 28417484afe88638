"""A game's options as OpenSpiel's parameters, each of which has one fixed type: a bool, an int, a float or text."""

from collections.abc import Mapping
from typing import Any

from cardzoo.envs.core.variant import Variant, options_of, variant_of
from cardzoo.envs.kit import Choice, Game, Integer, Option
from cardzoo.envs.util.key_value import read_settings

Parameter = bool | int | float | str


def parameters_of(game: Game, options: Mapping[str, Any]) -> dict[str, Parameter]:
    """Every parameter, with its default where the options lack it."""
    return {each.name: _parameter(each, options.get(each.name, each.default)) for each in options_of(game)}


def variant_for(game: Game, parameters: Mapping[str, Parameter]) -> Variant:
    given = [each for each in options_of(game) if each.name in parameters]
    return variant_of(game, {each.name: _value(each, parameters[each.name]) for each in given})


def _is_text(option: Option) -> bool:
    """Whether some of its values have no type in OpenSpiel, so that all are written as on the command line."""
    if isinstance(option, Choice):
        return len(set(map(type, option.choices))) > 1
    return not isinstance(option, Integer) and not isinstance(option.default, Parameter)


def _parameter(option: Option, value: Any) -> Parameter:
    if _is_text(option):
        return "x".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    return option.low - 1 if isinstance(option, Integer) and value is None else value


def _value(option: Option, parameter: Parameter) -> Any:
    if _is_text(option):
        return read_settings([f"value={parameter}"])["value"]
    is_none = isinstance(option, Integer) and option.default is None and parameter == option.low - 1
    return None if is_none else parameter
