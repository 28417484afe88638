"""From a user's choices and a version's preset to the parts of a search in one game."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from cardzoo.agents.arena.bots import Bot, BuiltInAgent, is_trusted
from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.players.base import HeuristicAgent, RandomAgent
from cardzoo.agents.players.network.agent import PolicyAgent, plays_true_states
from cardzoo.agents.players.network.integers import Player, fits_integers
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.evaluators import CustomEvaluator, Evaluator, LearntValues
from cardzoo.agents.players.search.inference import InferringSampler
from cardzoo.agents.players.search.learnt import KINDS, LearntPart, shipped
from cardzoo.agents.players.search.parameters import DEFAULT, PARAMETERS
from cardzoo.agents.players.search.playouts import HORIZON, IntegerPlayouts, NetworkPlayouts, Playouts, PolicyPlayouts
from cardzoo.agents.players.search.presets import Preset, ppo_of, preset_for
from cardzoo.agents.players.search.worlds import CustomSampler, LearntSampler, Sampler, UniformSampler
from cardzoo.envs import Turns
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Game

POLICY_ROLLOUTS = 200  # The default where a bot plays out in place of a heuristic, which is many times as fast.
_BY_BOTS = PolicyPlayouts, NetworkPlayouts, IntegerPlayouts


@dataclass(frozen=True)
class Parts:
    policy: Bot
    make_sampler: Callable[[Turns], Sampler]
    playouts: Playouts
    solver: bool
    rollouts: int
    margin: float
    trust: float


class Choices:
    """The parameters, checked. Files are read at once, so that the agent can be sent to a machine that lacks them."""

    def __init__(self, given: dict[str, Any], version: int) -> None:
        self._version = version
        self.given = given = {option.name: option.clean(given[option.name]) for option in PARAMETERS}
        for ours, own in {"beliefs": "sampler", "values": "evaluator"}.items():
            if given[ours] != DEFAULT and given[own] is not None:
                raise ValueError(f"Give search {ours} or {own}, not both.")
        if given["playouts"] == "policy" and given["policy"] is None:
            raise ValueError("playouts=policy needs a policy, as in search:policy=mine.npz,playouts=policy.")
        self._files = {part: LearntPart.load(part, given[part]) for part in KINDS if isinstance(given[part], Path)}

    @property
    def _policies(self) -> dict[str, BuiltInAgent]:
        return {"random": RandomAgent(), "heuristic": HeuristicAgent(), "ppo": ppo_of(self._version)}

    def check_game(self, game: Game) -> None:
        given, is_belote = self.given, game.built_in and game.name == "belote"
        if not is_belote and (given["beliefs"] == "bidding" or given["solver"] is True):
            raise ValueError(f"beliefs=bidding and solver=true are for belote, not for {game.name}.")
        if given["playouts"] == "heuristic" and heuristic_of(game) is None:
            raise ValueError(f"{game.name} has no heuristic. Use playouts=random or playouts=policy.")
        if given["playouts"] == "ppo":
            self._policies["ppo"].check_game(game)
        for bot in (given["policy"], given["opponent"]):
            if isinstance(bot, BuiltInAgent):
                bot.check_game(game)
        for part in KINDS:
            if part in self._files or given[part] == "learnt":
                (self._files.get(part) or shipped(part, game)).check_game(game)

    def parts(self, variant: Variant) -> Parts:
        self.check_game(variant.game)
        preset, opponent = preset_for(variant.game, self._version), _quickened(self.given["opponent"], variant.game)
        given, playouts, sampler = self.given, self._playouts(variant, preset, opponent), self._sampler(variant, preset)
        is_slow = isinstance(playouts.evaluator, _BY_BOTS) and preset.playouts == "heuristic"
        margin = preset.margin if heuristic_of(variant.game) else float(given["policy"] is not None)
        if opponent is not None:  # Against a known opponent there is no need to stay near an equilibrium.
            margin = min(margin, 1.0)
            sampler = sampler if given["sampler"] else partial(InferringSampler, opponent, sampler)
        return Parts(
            policy=self._policies[preset.policy] if given["policy"] is None else given["policy"],
            make_sampler=sampler,
            playouts=playouts,
            solver=preset.solver and given["evaluator"] is None if given["solver"] == DEFAULT else given["solver"],
            rollouts=given["rollouts"] or (POLICY_ROLLOUTS if is_slow else preset.rollouts),
            margin=margin,
            trust=preset.trust,
        )

    def _sampler(self, variant: Variant, preset: Preset) -> Callable[[Turns], Sampler]:
        if self.given["sampler"] is not None:
            return partial(CustomSampler, self.given["sampler"])
        if network := self._network("beliefs", variant, preset.beliefs):
            return partial(LearntSampler, network, preset.pool)
        if (preset.beliefs if self.given["beliefs"] == DEFAULT else self.given["beliefs"]) == "bidding":
            from cardzoo.agents.players.search.belote import BiddingSampler  # Other games need not load Belote.

            return BiddingSampler
        return UniformSampler

    def _playouts(self, variant: Variant, preset: Preset, opponent: Bot | None) -> Playouts:
        given, heuristic = self.given, heuristic_of(variant.game)
        evaluator: Evaluator | None = None
        if given["evaluator"] is not None:
            evaluator, depth = CustomEvaluator(variant, given["evaluator"]), 0
        elif network := self._network("values", variant, preset.values):
            evaluator, depth = LearntValues(variant, network), preset.depth
        elif given["depth"] is None:
            depth = HORIZON
        else:
            raise ValueError(f"depth cuts playouts short, so it needs values or an evaluator in {variant.game.name}.")
        depth = depth if given["depth"] is None else given["depth"]
        usual = "policy" if heuristic is None and given["policy"] is not None else preset.playouts
        player = usual if given["playouts"] == DEFAULT else given["playouts"]
        if (player in ("heuristic", "random") and opponent is None) or not depth:
            return Playouts(variant, None if player == "random" else heuristic, depth, evaluator)
        player = "random" if player == "heuristic" and heuristic is None else player
        bot = given["policy"] if player == "policy" else self._policies[player]
        return Playouts(variant, heuristic, 0, _played_by(variant, bot, opponent, depth, evaluator))

    def _network(self, part: str, variant: Variant, usual: str) -> Network | None:
        if part in self._files or self.given[part] == "learnt":
            return (self._files.get(part) or shipped(part, variant.game)).network_for(variant)
        if self.given[part] == DEFAULT and usual == "learnt" and not shipped(part, variant.game).misfit(variant):
            return shipped(part, variant.game).network
        return None


def _played_by(variant: Variant, bot: Bot, opponent: Bot | None, depth: int, evaluator: Evaluator | None) -> Evaluator:
    """The quickest loop that these bots can play in."""
    game = variant.game
    rival = _in_integers(opponent, game) or (opponent.compiled if is_trusted(opponent) else None)
    if (player := _in_integers(bot, game)) and (rival or opponent is None):
        return IntegerPlayouts(variant, player, depth, evaluator, rival)
    is_alone = opponent is None
    if is_alone and plays_true_states(bot) and bot.is_greedy(game) and (network := bot.network_for(game)).features:
        return NetworkPlayouts(variant, network, depth, evaluator)
    return PolicyPlayouts(variant, bot, depth, evaluator, opponent)


def _in_integers(bot: Bot | None, game: Game) -> Player | None:
    if plays_true_states(bot) and (network := bot.network_for(game)).in_integers:
        return network.rounded, bool(bot.is_greedy(game)), 0  # Search ignores the clock, and so a policy's patience.
    return None


def _quickened(opponent: Bot | None, game: Game) -> Bot | None:
    """A model of an opponent need not be exact, so a network on our own games' features is rounded to integers."""
    if plays_true_states(opponent) and game.built_in and (network := _rounded(opponent.network_for(game))):
        return PolicyAgent(network, opponent.is_greedy(game))
    return opponent


@lru_cache(maxsize=8)
def _rounded(network: Network) -> Network | None:
    fits = network.features and fits_integers([*network.layers, *network.move_layers])
    return replace(network, in_integers=True) if fits else None
