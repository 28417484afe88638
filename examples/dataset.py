"""Clone a player from a data set, and save it as a policy file. This needs torch, and pyarrow for a Parquet file.

cardzoo tournament dominoes -a ppo -a heuristic --deals 2500 --seed 1 --out runs/teachers
cardzoo dataset runs/teachers --entrant ppo --out decisions.parquet
python examples/dataset.py decisions.parquet clone.npz
cardzoo tournament dominoes -a clone.npz -a heuristic --deals 1000 --seed 2
"""

import json
import sys

import numpy as np
import torch
from torch import nn

from cardzoo import agents

COLUMNS = ["observation", "action_mask", "action"]
EPOCHS, BATCH_SIZE, WIDTH, LEARNING_RATE = 6, 512, 256, 3e-3


def load(path: str) -> tuple[str, list[torch.Tensor]]:
    """The game's id, and the columns of the decisions that had a choice. A forced move teaches nothing."""
    if path.lower().endswith(".npz"):
        archive = np.load(path)
        header, pieces = archive["metadata"].item(), [[archive[name] for name in COLUMNS]]
    else:
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(path)
        header, batches = file.schema_arrow.metadata[b"cardzoo"], file.iter_batches(columns=COLUMNS)
        pieces = ([np.stack(batch[name].to_numpy(zero_copy_only=False)) for name in COLUMNS] for batch in batches)
    kept = []
    for observation, mask, action in pieces:
        has_choice = mask.sum(axis=1) > 1
        kept.append((observation[has_choice].astype(np.float16), mask[has_choice] == 1, action[has_choice]))
    return json.loads(header)["game"], [torch.from_numpy(np.concatenate(column)) for column in zip(*kept, strict=True)]


def clone(observations: torch.Tensor, masks: torch.Tensor, actions: torch.Tensor) -> nn.Sequential:
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Linear(observations.shape[1], WIDTH),
        nn.ReLU(),
        nn.Linear(WIDTH, WIDTH),
        nn.ReLU(),
        nn.Linear(WIDTH, masks.shape[1]),
    )
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    updates = EPOCHS * -(-len(actions) // BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, updates)
    for epoch in range(1, EPOCHS + 1):
        agreed = 0
        for rows in torch.randperm(len(actions)).split(BATCH_SIZE):
            logits = network(observations[rows].float()).masked_fill(~masks[rows], -torch.inf)
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits, actions[rows]).backward()
            optimiser.step()
            schedule.step()
            agreed += int((logits.argmax(dim=1) == actions[rows]).sum())
        print(f"Epoch {epoch}: the network agrees with {agreed / len(actions):.1%} of {len(actions):,} decisions.")
    return network


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    game, columns = load(sys.argv[1])
    print(f"Saved {agents.export_policy(clone(*columns), game, sys.argv[2], greedy=True)}.")
