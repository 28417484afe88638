"""Python bots for the tests. Most play as `Steady` does, whose moves depend on its chance and on its memory."""

import atexit
import ctypes
import os
import sys
import time

from cardzoo.agents.arena.answers import Cause, Fault, Noted


class Lowest:
    def act(self, turn):
        return turn.legal_actions[0]


class Fails:
    def act(self, turn):
        raise RuntimeError("always")


class Steady:
    def act(self, turn):
        if not turn.memory:
            turn.memory.update(luck=int(turn.rng.integers(1000)), moves=0)
        turn.memory["moves"] += 1
        if turn.memory["luck"] < 150 and turn.memory["moves"] == 3:
            return self.misbehave(turn)
        return self.choose(turn)

    def choose(self, turn):
        pick = turn.memory["luck"] + turn.memory["moves"] + len(turn.history)
        return turn.action_names[turn.legal_actions[pick % len(turn.legal_actions)]]

    def misbehave(self, turn):
        """What the bot does at its third move in a few games."""
        return self.choose(turn)


class Illegal(Steady):
    def misbehave(self, turn):
        return turn.action_mask.argmin()


class Silent(Steady):
    def misbehave(self, turn):
        return None


class Forks(Steady):
    """Its copies leave in each way that they can: by returning, by `sys.exit` and by an exception."""

    def __init__(self):
        if copy := os.fork():
            os.waitpid(copy, 0)

    def misbehave(self, turn):
        for leave, status in ((lambda: None, 0), (lambda: sys.exit(5), 5), (lambda: 1 / 0, 1)):
            if not (copy := os.fork()):
                return leave()
            assert os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1]) == status
        return self.choose(turn)


class Wanders(Steady):
    def __init__(self):
        os.chdir("elsewhere")


class Raises(Steady):
    is_broken = False

    def choose(self, turn):
        assert not self.is_broken, "The bot was not restarted."
        return super().choose(turn)

    def misbehave(self, turn):
        self.is_broken = True
        raise RuntimeError("out of ideas \x1b[31m")


class Quits(Steady):
    def misbehave(self, turn):
        sys.exit(0)


class Dies(Steady):
    def misbehave(self, turn):
        os._exit(7)


class Hangs(Steady):
    def misbehave(self, turn):
        time.sleep(600)


class Prints(Steady):
    def __init__(self):
        print("created")
        atexit.register(print, "leaving")

    def misbehave(self, turn):
        print("from Python")
        os.write(1, b"from the system\n")
        ctypes.CDLL(None).printf(b"from C\n")
        return self.choose(turn)


class Floods(Steady):
    def misbehave(self, turn):
        print("noise\n" * 500_000, end="")
        return self.choose(turn)


class Batched:
    def act_batch(self, turns):
        return [self.act(turn) for turn in turns]


class BatchSteady(Batched, Steady):
    pass


class BatchIllegal(Batched, Illegal):
    pass


class BatchRaises(Batched, Raises):
    pass


class BatchDies(Batched, Dies):
    pass


class BatchShort(Silent):
    def act_batch(self, turns):
        return [move for turn in turns if (move := self.act(turn)) is not None]


class Explains:
    def act(self, turn):
        made = len(turn.history)
        move = turn.action_names[turn.legal_actions[0]] if made < 2 else Fault(Cause.CUT_OFF, "No tokens are left.")
        return Noted(move, {"Reply": f"move {made}"}, {"tokens": 5})


class Stillborn(Steady):
    def __init__(self):
        raise OSError("no weights")
