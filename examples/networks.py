"""Four networks for `cardzoo train GAME --network examples/networks.py:CLASS`.

A network is made from the game. The names of its arguments say what it reads. The first one reads features, and returns
a logit for each legal move. The others read the observation and the latest `length` tokens, which hold the seat's past.
They return a logit for each action, and the trainer applies the mask.
"""

import torch
from torch import Tensor, nn

from cardzoo.envs.kit import Game


class MoveScorer(nn.Module):
    """Scores each legal move from its own features and from those of its position."""

    def __init__(self, game: Game, width: int = 64) -> None:
        super().__init__()
        self.read_position = nn.Linear(game.features.position.size, width)
        self.read_move = nn.Linear(game.features.move.size, width)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, position: Tensor, moves: Tensor, row: Tensor) -> Tensor:
        return self.head(self.read_position(position)[row] + self.read_move(moves))[:, 0]


class Flat(nn.Module):
    """Dense layers on the observation and on each token in its place. It suits short games."""

    def __init__(self, game: Game, width: int = 64, length: int = 12) -> None:
        super().__init__()
        self.length, self.words = length, len(game.vocabulary)
        self.embed = nn.Embedding(length * self.words, width)
        nn.init.normal_(self.embed.weight, std=0.1)
        self.read = nn.Linear(game.observation.size, width)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, len(game.actions)))

    def forward(self, observation: Tensor, tokens: Tensor) -> Tensor:
        places = torch.arange(self.length, device=tokens.device) * self.words
        return self.head(self.read(observation) + self.embed(tokens + places).sum(dim=1))


class Transformer(nn.Module):
    """The observation is one more token, which attends to the others and gives the logits."""

    def __init__(self, game: Game, width: int = 32, layers: int = 1, length: int = 16) -> None:
        super().__init__()
        self.length = length
        self.embed = nn.Embedding(len(game.vocabulary), width)
        self.places = nn.Parameter(torch.randn(length, width) * 0.1)
        self.read = nn.Linear(game.observation.size, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(layers))
        self.head = nn.Linear(width, len(game.actions))

    def forward(self, observation: Tensor, tokens: Tensor) -> Tensor:
        sequence = torch.cat([self.embed(tokens) + self.places, self.read(observation)[:, None]], dim=1)
        padding = nn.functional.pad((tokens == 0) * -1e4, (0, 1))[:, None]
        for block in self.blocks[:-1]:
            sequence = block(sequence, sequence, padding)
        return self.head(self.blocks[-1](sequence[:, -1:], sequence, padding)[:, 0])


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.query, self.out = nn.LayerNorm(width), nn.Linear(width, width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )

    def forward(self, asking: Tensor, sequence: Tensor, padding: Tensor) -> Tensor:
        seen = self.norm(sequence)
        found = nn.functional.scaled_dot_product_attention(self.query(self.norm(asking)), seen, seen, padding)
        asking = asking + self.out(found)
        return asking + self.mlp(asking)


class Recurrent(nn.Module):
    """A GRU over the tokens, beside a layer on the observation."""

    def __init__(self, game: Game, width: int = 32, length: int = 16) -> None:
        super().__init__()
        self.length = length
        self.embed = nn.Embedding(len(game.vocabulary), width, padding_idx=0)
        self.memory = nn.GRU(width, width, batch_first=True)
        self.read = nn.Sequential(nn.Linear(game.observation.size, 2 * width), nn.ReLU())
        self.head = nn.Sequential(nn.Linear(3 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, len(game.actions)))

    def forward(self, observation: Tensor, tokens: Tensor) -> Tensor:
        remembered = self.memory(self.embed(tokens))[0][:, -1]
        return self.head(torch.cat([remembered, self.read(observation)], dim=1))
