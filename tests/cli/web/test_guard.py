"""The server answers only its own pages, and they can name nothing to read or run."""

import json
import shutil
import socket
import sys

import pytest

from cardzoo.cli.web import kept_games
from cardzoo.cli.web.guard import LONGEST_REQUEST, Access
from helpers.web import Client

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
    assert client.ask("/games") == []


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
        assert client.ask("/games") == []
        assert client.get("/api/games", headers={"Host": "site.example"}).status_code == 403


def test_the_browser_cannot_name_code(client, tmp_path):
    mark, module = tmp_path / "ran", tmp_path / "trap.py"
    module.write_text(f"open({str(mark)!r}, 'w')")
    for spec in (f"{module}:Bot", f"exec:{sys.executable} {module}", "trap:Bot", "search:rollouts=1000000", ""):
        response = client.post("/api/games", json=NEW_GAME | {"agents": [None, spec]})
        assert response.status_code == 400 and "not on offer" in response.text
    assert "Unknown game" in client.post("/api/games", json=NEW_GAME | {"game": str(module)}).text
    assert not mark.exists()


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
    assert client.ask("/games") == []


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
        (["-a", "random=heuristic"], "Two agents are called random"),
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
