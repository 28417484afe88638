"""The files of learnt beliefs and values, which `cardzoo learn` writes. Each is a `Network` of a kind of its own."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cardzoo.agents.players.network.network import Network, check_trained_for, encoding_of
from cardzoo.agents.players.search.features import belief_size, hands_size, value_size
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Game
from cardzoo.envs.kit.family import shipped_names

SHIPPED = Path(__file__).parent / "weights" / "v1"
KINDS = {"beliefs": "belief network", "values": "value network"}


def sizes_of(part: str, variant: Variant) -> tuple[int, int]:
    """The network's inputs and outputs."""
    return (belief_size(variant), hands_size(variant)) if part == "beliefs" else (value_size(variant), variant.players)


@dataclass(frozen=True)
class LearntPart:
    part: str  # A key of KINDS.
    name: str
    network: Network

    @classmethod
    def load(cls, part: str, path: Path) -> "LearntPart":
        return cls(part, str(path), Network.load(path, KINDS[part]))

    def check_game(self, game: Game) -> None:
        check_trained_for(game, self.network.game, self.network.encoding == encoding_of(game), self.name)

    def misfit(self, variant: Variant) -> str | None:
        """An option for which it was not trained. Beliefs bear other rules, since worlds obey them anyway."""
        trained = self.network.training.get("options") if isinstance(self.network.training, dict) else None
        options = trained if isinstance(trained, dict) else {}
        binding = ["players"] if self.part == "beliefs" else [name for name in variant.options if name != "max_steps"]
        return next(
            (f"{name}={options.get(name)}" for name in binding if options.get(name) != variant.options[name]), None
        )

    def network_for(self, variant: Variant) -> Network:
        self.check_game(variant.game)
        if misfit := self.misfit(variant):
            raise ValueError(
                f"{self.name} was trained with {misfit:.60}. Play with that, or run `cardzoo learn` again."
            )
        found = len(self.network.layers[0][0]), len(self.network.layers[-1][1])
        fits = found == sizes_of(self.part, variant) and self.network.normalisation is None
        check_trained_for(variant.game, self.network.game, fits, self.name)
        return self.network


@cache
def shipped(part: str, game: Game) -> LearntPart:
    for name in shipped_names(game):
        if (path := SHIPPED / f"{name}-{part}.npz").is_file():
            return LearntPart(part, f"The {KINDS[part]} that ships", Network.load(path, KINDS[part]))
    raise ValueError(
        f"No {KINDS[part]} ships for {game.name}. Make one with `cardzoo learn {part}`, and give its file."
    )
