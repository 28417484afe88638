"""Two versions of one game in one process."""

import inspect
import pickle

import gymnasium
import pettingzoo
import pytest

import support
from cardzoo import agents, envs
from cardzoo.envs import registry


@pytest.fixture(scope="module")
def versions(pytestconfig):
    """Kuhn poker, and a version of it with doubled stakes, which is registered first."""
    folder = pytestconfig.cache.mkdir("versions")  # A game is compiled anew for each new path.
    source = (support.ROOT / "examples/kuhn_poker.py").read_text().replace('"kuhn_poker"', '"two_kuhns"')
    (folder / "old.py").write_text(source)
    (folder / "new.py").write_text(
        source.replace("    title=", "    version=1,\n    title=").replace("= chips", "= 2 * chips")
    )
    new = envs.register(folder / "new.py")
    return envs.register(folder / "old.py"), new


def stake(env):
    env.reset(seed=0)
    env.step("bet")
    env.step("fold")
    return max(env.view(0)["scores"])


def test_a_bare_name_means_the_newest_version(versions):
    assert [envs.GAMES[name] for name in ("two_kuhns", "two_kuhns-v0", "two_kuhns-v1")] == [versions[1], *versions]
    assert [name for name in envs.GAMES if name.startswith("two_kuhns")] == ["two_kuhns"]
    assert set(versions) < set(registry.all_games())
    assert [stake(envs.make(name)) for name in ("two_kuhns", "two_kuhns-v0", "Two-Kuhns-v1")] == [2, 1, 2]
    with pytest.raises(ValueError, match="has two_kuhns-v0 and two_kuhns-v1, not two_kuhns-v2"):
        envs.make("two_kuhns-v2")


def test_a_bare_name_in_a_file_means_the_first_version(versions):
    assert [registry.stored_game(name) for name in ("two_kuhns", "two_kuhns-v1")] == list(versions)
    env = envs.make("two_kuhns-v0")
    stake(env)
    assert envs.replay(env.record() | {"game": "two_kuhns"}).record() == env.record()


def test_on_resuming_a_bare_name_means_the_stored_version(versions):
    assert registry.find_game("Two Kuhns", ["belote-v0", "two_kuhns-v0"]) is versions[0]
    assert registry.find_game("two_kuhns-v1", ["two_kuhns-v0"]) is versions[1]
    assert registry.find_game("two_kuhns", ["belote-v0"]) is versions[1]


@pytest.mark.parametrize("stored", ["theirs.py", "theirs", "./theirs.py", ["theirs.py"]])
def test_a_stored_id_is_never_imported(stored, tmp_path, monkeypatch):
    (tmp_path / "theirs.py").write_text("raise SystemExit('It ran.')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match="Unknown game"):
        registry.stored_game(stored)


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="This PettingZoo has no registry.")
def test_each_version_keeps_its_rules_wherever_it_goes(versions, version):
    game_id = f"two_kuhns-v{version}"
    env = pettingzoo.make("aec", f"cardzoo/{game_id}")
    assert stake(env) == stake(pickle.loads(pickle.dumps(env))) == 1 + version
    assert env.record()["game"] == game_id
    assert max(envs.replay(env.record()).view(0)["scores"]) == 1 + version
    assert max(agents.playout(env, "random")) == 1
    seat = gymnasium.make(f"cardzoo/{game_id}")
    seat.reset(seed=0)
    assert seat.unwrapped.record()["game"] == game_id


def test_other_rules_under_the_same_version_are_refused(versions, tmp_path):
    (tmp_path / "third.py").write_text(inspect.getsource(versions[1].rules).replace("2 * chips", "3 * chips"))
    with pytest.raises(ValueError, match="a name or a version of its own"):
        envs.register(tmp_path / "third.py")
