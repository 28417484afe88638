"""Python bots for timing the tournament runner."""

from cardzoo.envs import Turn


class FirstLegal:
    """Costs next to nothing, so what is timed is the runner."""

    def act(self, turn: Turn) -> int:
        return turn.legal_actions[0]


class Reader:
    """Reads its view and draws from its generator, as a simple hand-written bot would."""

    def act(self, turn: Turn) -> int:
        hand = turn.view["hand"]
        cards = [action for action in turn.legal_actions if turn.action_names[action] in hand]
        return int(turn.rng.choice(cards or turn.legal_actions))
