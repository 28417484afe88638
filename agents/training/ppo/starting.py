"""The policy that `--init` names."""

from cardzoo.agents.loading import AgentSpec
from cardzoo.agents.players.network.agent import NetworkAgent, PolicyAgent
from cardzoo.agents.players.network.network import Network
from cardzoo.envs.kit import Game

TEACH_IT = "Add --imitate 1M, which teaches its moves to the new network."


def starting_policy(spec: AgentSpec, game: Game) -> NetworkAgent:
    if spec.runs_code or not isinstance(agent := spec.make(), NetworkAgent):
        raise ValueError(f"--init takes a policy, such as ppo or run/policy.npz, not {spec.label:.60}.")
    agent.check_game(game)
    return agent


def copyable_network(policy: NetworkAgent, game: Game, name: str) -> Network:
    if not isinstance(policy, PolicyAgent):
        raise ValueError(
            f"The weights of {name} fit only the --network that it was trained with. Name that. Or: {TEACH_IT}"
        )
    if (network := policy.network_for(game)).normalisation is not None:
        raise ValueError(f"{name} normalises its inputs, and the trainer's networks do not. {TEACH_IT}")
    return network
