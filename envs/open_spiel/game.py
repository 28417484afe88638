"""The classes that OpenSpiel sees: a game and its states."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.faults import MOST_POINTS
from cardzoo.envs.core.turns import Turn
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Game
from cardzoo.envs.open_spiel.nodes import OVER, Node, Position, Start, position_of
from cardzoo.envs.open_spiel.observers import Observer, RecallingObserver, most_tokens
from cardzoo.envs.open_spiel.parameters import Parameter, parameters_of, variant_for
from cardzoo.envs.registry import GAMES
from cardzoo.envs.util.extras import import_extra

pyspiel: Any = import_extra("pyspiel", "open-spiel")

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class OpenSpielGame(pyspiel.Game):  # type: ignore[misc]
    """One of our games with its options, as `pyspiel.load_game` returns it."""

    SPEC: ClassVar[Game]

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        variant = self.variant = variant_for(self.SPEC, parameters)
        self._start = Start.of(variant)
        # It has the name with the version, however it was loaded, since OpenSpiel stores a game by its name.
        super().__init__(_game_type(_name_of(self.SPEC), self.SPEC, variant), _game_info(variant), dict(parameters))

    def new_initial_state(self) -> "OpenSpielState":
        return OpenSpielState(self, self._start)

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> Observer | RecallingObserver:
        if not isinstance(kind, pyspiel.IIGObservationType):  # Without a kind, OpenSpiel passes the parameters first.
            kind, parameters = pyspiel.IIGObservationType(perfect_recall=False), kind or parameters
        if parameters or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise ValueError("cardzoo's observers take no parameters, and show all that one player knows.")
        return RecallingObserver(self.variant) if kind.perfect_recall else Observer(self.variant)

    def max_chance_nodes_in_history(self) -> int:
        return (self.max_game_length() + 1) * (len(self.variant.setup.deck) + 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (self.variant,)


class OpenSpielState(pyspiel.State):  # type: ignore[misc]
    """A chance node, a decision or the end of one of our games."""

    def __init__(self, game: OpenSpielGame, node: Node, trail: str = "") -> None:
        super().__init__(game)
        self.node, self._trail = node, trail

    @property
    def position(self) -> Position:
        """At a chance node, the one before it: nobody sees a card until the shuffle is done."""
        return self.node if isinstance(self.node, Position) else self.node.before

    def current_player(self) -> int:
        if not isinstance(self.node, Position):
            return _CHANCE
        return _TERMINAL if self.node.player == OVER else self.node.player

    def is_terminal(self) -> bool:
        return isinstance(self.node, Position) and self.node.player == OVER

    def _legal_actions(self, player: int) -> list[int]:
        return self.position.legal

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [] if isinstance(self.node, Position) else self.node.outcomes()

    def _apply_action(self, action: int) -> None:
        player, self.node = self.current_player(), self.node.child(action)
        self._trail += f"{', ' if self._trail else ''}{self._action_to_string(player, action)}"

    def _action_to_string(self, player: int, action: int) -> str:
        game = self.position.variant.game
        if player != _CHANCE:
            return game.actions[action]
        return f"deal {game.cards[action]}" if action < len(game.cards) else f"dealer {action - len(game.cards)}"

    def rewards(self) -> list[float]:
        return list(self.node.rewards) if isinstance(self.node, Position) else [0.0] * self.num_players()

    def returns(self) -> list[float]:
        return list(self.position.returns)

    def resample_from_infostate(self, player_id: int, probability_sampler: Callable[[], float]) -> "OpenSpielState":
        """A state with the player's information state. Its `history()` is empty: the true one has hidden cards."""
        if not isinstance(self.node, Position):
            raise ValueError("A chance node cannot be resampled. Finish the deal first.")
        if not 0 <= player_id < self.num_players():
            raise ValueError(f"player_id must be from 0 to {self.num_players() - 1}, not {player_id}.")
        seed = int(probability_sampler() * 2**52)
        return OpenSpielState(self.get_game(), self.node.resampled(player_id, seed), f"world {seed}")

    def __str__(self) -> str:
        return self._trail


def register_with_open_spiel(game_id: str) -> None:
    """Register `cardzoo_NAME_vN`, and `cardzoo_NAME` too if the bare name means this version."""
    game = GAMES[game_id]
    # A subclass for each game. A function would crash at exit, since OpenSpiel frees it after Python ends.
    factory = type(_name_of(game), (OpenSpielGame,), {"SPEC": game})
    for name in [_name_of(game), *[f"cardzoo_{game.name}"] * (GAMES[game.name] is game)]:
        pyspiel.register_game(_game_type(name, game), factory)


def load_game(variant: Variant) -> OpenSpielGame:
    """The game that OpenSpiel has for one of ours, with its options."""
    return pyspiel.load_game(_name_of(variant.game), parameters_of(variant.game, variant.options))


def state_for(game: OpenSpielGame, turn: Turn, seed: int) -> OpenSpielState:
    """A state with the turn's information state, in which all else is drawn from the seed."""
    return OpenSpielState(game, position_of(engine_of(turn.sample_world(seed))), f"world {seed}")


def _name_of(game: Game) -> str:
    return f"cardzoo_{game.name}_v{game.version}"


def _is_zero_sum(variant: Variant) -> bool:
    """The sides' rewards add up to zero, and so do the seats' if the sides are equally large."""
    return len(set(Counter(variant.sides).values())) == 1


def _game_type(name: str, game: Game, variant: Variant | None = None) -> Any:
    kinds = pyspiel.GameType
    pays_points = variant is not None and variant.options["reward"] == "points"
    return kinds(
        short_name=name,
        long_name=f"cardzoo's {game.title}",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM if variant is None or _is_zero_sum(variant) else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.REWARDS if pays_points else kinds.RewardModel.TERMINAL,
        max_num_players=game.players[-1],
        min_num_players=game.players[0],
        provides_information_state_string=True,
        provides_information_state_tensor=bool(most_tokens(game)),
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=parameters_of(game, {}),
    )


def _game_info(variant: Variant) -> Any:
    pays_points = variant.options["reward"] == "points"
    return pyspiel.GameInfo(
        num_distinct_actions=len(variant.game.actions),
        max_chance_outcomes=len(variant.game.cards) + variant.players,
        num_players=variant.players,
        min_utility=-MOST_POINTS if pays_points else -1 / (len(set(variant.sides)) - 1),
        max_utility=MOST_POINTS if pays_points else 1,
        utility_sum=0.0 if _is_zero_sum(variant) else None,
        max_game_length=variant.options["max_steps"],
    )
