"""The browser app for tests: as the command that users run, or in this process."""

import subprocess
import sys
from contextlib import contextmanager

from starlette.testclient import TestClient

import support
from cardzoo import envs
from cardzoo.cli.web.app import make_app
from cardzoo.cli.web.guard import Access
from helpers.systems import OWN_CONSOLE, press_ctrl_c

KUHN = str(support.ROOT / "examples/kuhn_poker.py")
GAME_ID = "0123456789ab"


@contextmanager
def served(keep, *flags, port=0):
    """The address of a `cardzoo serve`, which must end cleanly at Ctrl-C."""
    command = [sys.executable, "-P", "-m", "cardzoo.cli", "serve", "--no-open", "--port", port, "--keep", keep]
    server = subprocess.Popen([*map(str, [*command, *flags])], stdout=subprocess.PIPE, text=True, **OWN_CONSOLE)
    try:
        address = server.stdout.readline().strip()
        assert address.startswith("http://127.0.0.1:")
        yield address
    finally:
        press_ctrl_c(server)
        try:
            server.communicate(timeout=60)
        finally:
            server.kill()
    assert server.returncode in (0, 130)


class Client(TestClient):
    """Talks to an app in this process, as its page would."""

    def __init__(self, keep, folder=None, agents=(), *, access=None, move_timeout=30, seed=1):
        app = make_app(folder, agents, keep, access or Access(), move_timeout, seed)
        super().__init__(app, "http://127.0.0.1:8421", follow_redirects=False)

    def ask(self, path, **query):
        return _answer(self.get(f"/api{path}", params=query))

    def tell(self, path, **body):
        return _answer(self.post(f"/api{path}", json=body))

    def start(self, game, agents, **options):
        """A new game's path."""
        options = {name: str(value) for name, value in options.items()}
        return f"/games/{self.tell('/games', game=game, agents=agents, options=options)['id']}"

    def play(self, path, choose=lambda actions: actions[0]):
        """Yield each state until the game is over."""
        yield (state := self.ask(path))
        while state["waiting_for"]:
            if state["waiting_for"] == "bots":
                state = self.tell(f"{path}/bots", number=state["number"])
            else:
                action = choose([move["action"] for move in state["controls"]["moves"]])
                state = self.tell(f"{path}/move", number=state["number"], action=action)
            yield state


def _answer(response):
    assert response.status_code == 200, response.text
    return response.json()


def keep_game(keep, env, seat, agent="random", game_id=GAME_ID, **notes):
    """Store a position as the app stores a game, which is over if it has an `ending`. Returns its path in the app."""
    agents = [None if each == seat else agent for each in range(env.max_num_agents)]
    notes |= {"seats": [each or "human" for each in agents], "app": {"format": 1, "agents": agents}}
    envs.write_records(
        keep / f"{game_id}.{'jsonl' if 'ending' in notes else 'playing'}", [env.record() | {"notes": notes}]
    )
    return f"/games/{game_id}"
