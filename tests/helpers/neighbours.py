"""Bots that take their move from a module called `util`, each loading it in its own way."""

ACT = "class Bot:\n    def act(self, turn):\n        {}\n        return turn.legal_actions[util.INDEX]\n"
LIB = "import pathlib, sys\nlib = str(pathlib.Path(__file__).parent / 'lib')\n"
# Each is where the helper lies, and the bot's text.
BESIDE = "util.py", "import util\n" + ACT.format("")
FROM_LIB = "lib/util.py", LIB + "sys.path.insert(0, lib)\nimport util\n" + ACT.format("")
WHEN_ASKED = "lib/util.py", LIB + ACT.format("lib in sys.path or sys.path.insert(0, lib); import util")
BY_IMPORTLIB = "util.py", "import importlib\n" + ACT.format("util = importlib.import_module('ut' + 'il')")
IN_A_PACKAGE = "util/moves.py", "import util.moves as util\n" + ACT.format("")


class Picks:
    """Plays as those bots should."""

    def __init__(self, index):
        self.index = index

    def act(self, turn):
        return turn.legal_actions[self.index]


def write_bot(folder, index, way):
    helper, text = way
    (folder / helper).parent.mkdir(parents=True, exist_ok=True)
    (folder / helper).write_text(f"INDEX = {index}")
    (folder / "bot.py").write_text(text)
    return f"{folder}/bot.py:Bot"
