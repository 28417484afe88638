"""Fine-tune a small language model on Tiny Dominoes with TRL's GRPO, and measure it exactly before and after.

    pip install "trl>=1.21" "transformers>=5.27"
    python examples/fine_tune.py --steps 30

GRPO samples a group of replies to one prompt, and learns from the differences between their rewards. Each reply is
played in a game with the same seed, so the deal and the opponent's chance do not differ within a group.
"""

import argparse
import random

import numpy as np
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer

from cardzoo import agents, benchmarks, envs

GAME = "tiny_dominoes"
START = "Move:"  # We begin each reply for the model. So small a model would hardly ever find the form by itself.

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--steps", type=int, default=30)
parser.add_argument("--out", default="runs/fine-tune")
arguments = parser.parse_args()

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(arguments.model)
model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
env = agents.make_text_env(GAME, opponent="random", retries=0)


def prompt_for(text: str) -> str:
    """A few lines of the environment's message, so that this runs on a CPU. Give a larger model all the messages."""
    lines = [line for line in text.splitlines() if line.startswith(("Your", "The chain", "- "))]
    chat = [{"role": "system", "content": "You play dominoes."}, {"role": "user", "content": "\n".join(lines)}]
    return tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False) + START


def game_reward(completions: list[str], completion_ids: list[list[int]], seed: list[int], **_: object) -> list[float]:
    """The model makes the first decision of each game. Any later one is made at random."""
    rewards = []
    for text, tokens, game_seed in zip(completions, completion_ids, seed, strict=True):
        env.reset(seed=game_seed)
        rng, is_whole = random.Random(game_seed), tokens[-1] == tokenizer.eos_token_id
        _, reward, terminated, truncated, info = env.step(START + text if is_whole else None)
        while not (terminated or truncated):
            _, reward, terminated, truncated, info = env.step(rng.choice(info["legal_moves"]))
        rewards.append(reward - info["forfeited"])  # A forfeit must be worse than a loss, or it is never unlearnt.
    return rewards


class ModelPolicy:
    """The model when it is held to the legal moves: each has a share by how likely the model is to write it."""

    def __init__(self) -> None:
        self.chances: dict[str, np.ndarray] = {}

    def probabilities(self, turns: envs.Turns) -> np.ndarray:
        table = turns.action_mask.astype(float)
        for row, turn in zip(table, turns, strict=True):
            if len(turn.legal_actions) > 1:
                if (prompt := prompt_for(turn.text())) not in self.chances:
                    self.chances[prompt] = chances_of(prompt, [turn.action_names[move] for move in turn.legal_actions])
                row[turn.legal_actions] = self.chances[prompt] / self.chances[prompt].sum()
        return table


@torch.no_grad()
def chances_of(prompt: str, moves: list[str]) -> np.ndarray:
    """How likely the model is to go on with each move. The prompt is read only once."""
    start = tokenizer(prompt, return_tensors="pt").input_ids.to(model.device)
    ends = tokenizer([f" {move}" for move in moves], padding=True, return_tensors="pt").to(model.device)
    read = model(start, logits_to_keep=1, use_cache=True)
    read.cache.batch_repeat_interleave(len(moves))
    later = model(ends.input_ids[:, :-1], cache=read.cache).logits
    logits = torch.cat([read.logits.expand(len(moves), -1, -1), later], dim=1).float()
    each = logits.log_softmax(-1).gather(2, ends.input_ids[..., None])[..., 0]
    return (each * ends.attention_mask).sum(1).cpu().double().exp().numpy()


def report(when: str) -> None:
    model.eval()
    with torch.autocast(model.device.type, torch.bfloat16):  # As the trainer runs it.
        exploitability = benchmarks.exploitability(GAME, policy := ModelPolicy())
    legal = np.mean([chances.sum() for chances in policy.chances.values()])
    print(f"{when}: exploitable by {exploitability:.4f}; {legal:.1%} of its replies begin with a legal move.")


report("Before")
prompts = [{"seed": seed, "prompt": prompt_for(env.reset(seed=seed)[0][-1]["content"])} for seed in range(2000)]
settings = GRPOConfig(
    output_dir=arguments.out,
    max_steps=arguments.steps,
    learning_rate=3e-5,
    num_generations=8,
    per_device_train_batch_size=8,
    max_completion_length=18,
    gradient_checkpointing=False,
    use_cpu=model.device.type == "cpu",
    logging_steps=5,
    save_only_model=True,
    report_to="none",
)
GRPOTrainer(model, game_reward, settings, Dataset.from_list(prompts), processing_class=tokenizer).train()
report("After")
