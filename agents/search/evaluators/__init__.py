"""An evaluator is a module like `belote` here. It scores a hand in place of a playout, when the budget affords it."""
