"""The server answers only its own pages, and they can name nothing to read or run."""

import asyncio
import json
import shutil
import socket
import sys

import platformdirs
import pytest
from platformdirs import macos, unix, windows

from cardzoo import envs
from cardzoo.cli import serve
from cardzoo.cli.web import kept_games
from cardzoo.cli.web.guard import LONGEST_REQUEST, Access
from cardzoo.envs.kit.cache import cache_folder
from helpers.systems import posix_only
from helpers.web import GAME_ID, Client, keep_game

NEW_GAME = {"game": "crazy_eights", "options": {"players": "2"}, "agents": [None, "random"]}


@pytest.fixture
def client(tmp_path):
    with Client(tmp_path / "kept") as client:
        yield client


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.example"},
        {"Host": "127.0.0.1.site.example:8421"},
        {"Host": "192.0.2.7:8421"},
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_another_site_is_refused(client, headers):
    assert client.get("/api/games", headers=headers).status_code == 403
    assert client.post("/api/games", json=NEW_GAME, headers=headers).status_code == 403
    assert client.ask("/games")["games"] == []


@pytest.mark.parametrize("host", ["127.0.0.1:8421", "localhost:8421", "LOCALHOST:9000", "[::1]:8421"])
def test_its_own_names_are_answered(client, host):
    response = client.get("/", headers={"Host": host, "Origin": f"http://{host}"})
    assert response.status_code == 200 and "default-src 'self'" in response.headers["content-security-policy"]


def test_only_loopback_needs_no_token():
    assert Access.for_server("localhost", "127.0.0.1").token is Access.for_server("::1", "::1").token is None
    tokens = {Access.for_server(host, host).token for host in ("0.0.0.0", "::", "192.0.2.7")}
    assert len(tokens) == 3 and all(len(token) == 32 for token in tokens)


def test_the_token_is_asked_for_once(tmp_path):
    access = Access.for_server("192.0.2.7", "192.0.2.7")
    with Client(tmp_path, access=access) as client:
        for path in ("/", "/main.js", "/api/games", "/?token=wrong", "/api/games?token=%C3%A9"):
            assert client.get(path).status_code == 401
        assert 'name="token"' in client.get("/").text and access.token not in client.get("/").text
        welcome = client.get("/", params={"token": f" {access.token.upper()} "})
        assert welcome.status_code == 303 and "httponly" in welcome.headers["set-cookie"].lower()
        assert client.ask("/games")["games"] == []
        assert client.get("/api/games", headers={"Host": "site.example"}).status_code == 403


def test_the_browser_cannot_name_code(client, tmp_path):
    mark, module = tmp_path / "ran", tmp_path / "trap.py"
    module.write_text(f"open({str(mark)!r}, 'w')")
    for spec in (f"{module}:Bot", f"exec:{sys.executable} {module}", "trap:Bot", "search:rollouts=1000000", ""):
        response = client.post("/api/games", json=NEW_GAME | {"agents": [None, spec]})
        assert response.status_code == 400 and "not on offer" in response.text
    assert "Unknown game" in client.post("/api/games", json=NEW_GAME | {"game": str(module)}).text
    assert not mark.exists()


@posix_only
def test_nothing_outside_the_folder_is_read(tmp_path, folder):
    root = tmp_path / "served"
    shutil.copytree(folder, root / "linked", ignore=shutil.ignore_patterns("records.jsonl"))
    (root / "linked/records.jsonl").symlink_to(folder / "records.jsonl")
    (root / "games.jsonl").symlink_to(folder / "records.jsonl")
    (root / "elsewhere").symlink_to(folder)
    with Client(tmp_path / "kept", root) as client:
        (entry,) = client.ask("/folder")["entries"]
        for path in (f"/folder/{entry['id']}", f"/folder/{entry['id']}/games", f"/review/{entry['id']}/0"):
            assert client.get(f"/api{path}").status_code == 403
        for path in (
            "/%2e%2e/app.py",
            "/player/%2e%2e/pages.py",
            "/api/games/..%2Fserved%2Fgames",
            "/api/folder/linked",
        ):
            assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"agents": ["random", "random"]}, "Take one of the 2 seats"),
        ({"agents": [None, "random", "random"]}, "Take one of the 2 seats"),
        ({"agents": 3}, "agents"),
        ({"seed": 1}, "seed"),
        ({"options": {"players": "9"}}, "players"),
        ({"options": {"players": "2", "max_steps": "100000"}}, "at most 20,000"),
        ({"start": {"source": "mine", "key": "0" * 12, "move": 0}}, "no such game"),
    ],
    ids=str,
)
def test_a_bad_request_is_explained(client, change, message):
    response = client.post("/api/games", json=NEW_GAME | change)
    assert response.is_client_error and message in response.json()["error"]
    assert client.ask("/games")["games"] == []


def test_the_limits(client, monkeypatch):
    as_json = {"Content-Type": "application/json"}
    assert client.post("/api/games", content=" " * (LONGEST_REQUEST + 1), headers=as_json).status_code == 413
    assert client.post("/api/games", content=iter([b"{}"]), headers=as_json).status_code == 413
    assert client.post("/api/games", content="[" * 10_000, headers=as_json).status_code == 400
    assert client.post("/api/games", content=json.dumps(NEW_GAME)).status_code == 415
    monkeypatch.setattr(kept_games, "MOST_UNFINISHED", 2)
    first, _ = (client.tell("/games", **NEW_GAME)["id"] for _ in range(2))
    assert client.post("/api/games", json=NEW_GAME).status_code == 429
    client.tell(f"/games/{first}/leave")
    client.tell("/games", **NEW_GAME)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["missing"], "is not a folder"),
        (["--port", "70000"], "--port"),
        (["--host", " "], "--host is empty"),
        (["--move-timeout", "nan"], "--move-timeout"),
        (["-a", "heuristc"], "heuristic"),
        (["-a", "random=heuristic"], "The name random is taken"),
        (["-a", "human=random"], "The name human is taken"),
        (["--game", "missing.py"], "missing.py"),
    ],
    ids=str,
)
def test_bad_flags_are_refused_before_an_address_is_printed(cardzoo, flags, message):
    status, out, err = cardzoo("serve", "--no-open", "--port", 0, "--keep", "kept", *flags)
    assert (status, out) == (2, "") and message in err


def test_a_port_in_use_and_a_missing_extra_are_named(cardzoo, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = cardzoo("serve", "--no-open", "--keep", "kept", "--port", taken.getsockname()[1])
    assert status == 2 and "--port 0" in err
    monkeypatch.setitem(sys.modules, "starlette", None)
    status, _, err = cardzoo("serve", "--no-open")
    assert status == 2 and 'pip install ".[web]"' in err


def test_a_kept_game_cannot_name_code(tmp_path):
    mark, module = tmp_path / "ran", tmp_path / "trap.py"
    module.write_text(f"open({str(mark)!r}, 'w')")
    env = envs.make("crazy_eights", players=2)
    env.reset(seed=1)
    file = tmp_path / f"{GAME_ID}.playing"
    with Client(tmp_path) as client:
        for spec in (f"{module}:Bot", f"exec:{sys.executable} {module}"):
            assert (
                "not on offer" in client.post(f"/api{keep_game(tmp_path, env, 1, spec)}/bots", json={"number": 0}).text
            )
        file.write_text(file.read_text().replace("crazy_eights-v0", module.as_posix()))
        assert "Unknown game" in client.get(f"/api/games/{GAME_ID}").text and client.ask("/games")["games"]
    assert not mark.exists()


@pytest.mark.parametrize("system", [windows.Windows, macos.MacOS, unix.Unix])
def test_kept_games_and_the_compile_cache_lie_apart(monkeypatch, tmp_path, system):
    monkeypatch.setattr(platformdirs, "PlatformDirs", system)
    monkeypatch.setattr(windows, "get_win_folder", lambda name: str(tmp_path / name))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    keep, cache = serve.usual_keep(), cache_folder()
    assert not keep.is_relative_to(cache) and not cache.is_relative_to(keep)
    assert keep.is_relative_to(tmp_path) == (system is windows.Windows)


def test_games_are_not_kept_in_the_compile_cache(cardzoo):
    status, _, err = cardzoo("serve", "--no-open", "--port", 0, "--keep", cache_folder() / "games")
    assert status == 2 and "compile cache" in err


def test_answers_on_a_kept_connection_are_sent_at_once():
    async def accepted_option():
        arrivals = asyncio.Queue()
        async with await asyncio.start_server(lambda _, writer: arrivals.put_nowait(writer), sock=listener):
            with socket.create_connection(listener.getsockname()):
                writer = await arrivals.get()
                option = writer.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
                writer.close()
                return option

    with serve._listen("127.0.0.1", 0) as listener:
        assert asyncio.run(accepted_option())


def test_a_dropped_post_is_no_error(client):
    async def hang_up():
        return {"type": "http.disconnect"}

    async def note(message):
        sent.append(message)

    headers = [(b"host", b"127.0.0.1"), (b"content-type", b"application/json"), (b"content-length", b"50")]
    scope, sent = {"type": "http", "method": "POST", "path": "/api/games", "query_string": b"", "headers": headers}, []
    asyncio.run(client.app(scope, hang_up, note))
    assert sent[0]["status"] == 400
