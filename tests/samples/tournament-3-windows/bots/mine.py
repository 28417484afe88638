class Bot:
    def act(self, turn):
        return turn.rng.choice(turn.legal_actions)
