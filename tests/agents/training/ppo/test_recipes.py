"""Which settings a run gets."""

import json

import msgspec
import pytest
from msgspec.structs import asdict

import support
from cardzoo import envs
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.training.ppo.config import new_config
from cardzoo.agents.training.ppo.recipes import IN_GAMES, RECIPES, Hyperparameters
from cardzoo.envs.registry import find_game
from helpers.training import ROUND, TINY, flags

KUHN = support.ROOT / "examples/kuhn_poker.py"


def config(game, **given):
    return new_config(envs.register(game) if game == KUHN else find_game(game), given)


@pytest.mark.parametrize("game", [*support.GAMES, "three_up_three_down-v0"])
def test_the_five_games_get_self_play_on_features(game):
    found = config(game)
    assert (found.recipe, found.hyperparameters.features, found.hyperparameters.all_seats) == ("self-play", True, 1)


@pytest.mark.parametrize("game", ["tiny_dominoes", "small_dominoes", "tiny_eights", KUHN])
def test_other_games_get_equilibrium_unless_the_opponents_are_fixed(game):
    assert config(game).recipe == "equilibrium"
    response = config(game, opponents=["random"])
    assert (response.recipe, response.hyperparameters.all_seats) == ("self-play", 0)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("game", ["belote", "tiny_dominoes", KUHN])
@pytest.mark.parametrize(
    "change", [{"self_play": 0.5}, {"pool_size": 4}, {"all_seats": 0.5}, {"features": False}, {"width": 32}]
)
def test_a_setting_changes_its_own_value_and_no_other(game, recipe, change):
    usual, changed = (config(game, recipe=recipe, hyperparameters=each) for each in ({}, change))
    assert asdict(changed.hyperparameters) == asdict(usual.hyperparameters) | change
    assert changed.recipe == recipe


@pytest.mark.parametrize("recipe", RECIPES)
def test_only_the_old_3up_3down_needs_help_against_stalling(recipe):
    new, old = (config(f"three_up_three_down-v{k}", recipe=recipe).hyperparameters for k in (1, 0))
    assert (new.step_cost, new.patience) == (0, 0)
    assert old.step_cost > 0


def test_a_recipe_is_read_as_typed_and_a_wrong_one_is_refused():
    assert config("pec", recipe=" Past_Selves ").recipe == "past-selves"
    with pytest.raises(ValueError, match="Did you mean 'self-play'"):
        config("pec", recipe="selfplay")


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_run_prints_its_recipe_and_settings_and_keeps_them(cardzoo, tmp_path, recipe):
    command = ["train", "dominoes", "--out", "run", "--recipe", recipe, "--steps", ROUND, "--json", *flags(TINY)]
    status, out, error = cardzoo(*command)
    assert status == 0, error
    policy, printed = Network.load(tmp_path / "run/policy.npz"), " ".join(error.split())
    assert policy.features
    assert policy.training["recipe"] == json.loads(out)["recipe"] == recipe
    assert f"by the recipe {recipe}," in printed
    assert all(f" {name}={value} " in printed for name, value in policy.training["hyperparameters"].items())
    other = next(name for name in RECIPES if name != recipe)
    assert f"recipe='{recipe}', not '{other}'" in cardzoo(*command, "--resume", "--recipe", other)[2]


def test_the_manual_has_every_value_of_every_recipe():
    page = (support.ROOT / "docs/recipes.md").read_text()
    for field in msgspec.structs.fields(Hyperparameters):
        values = " | ".join(str(getattr(recipe, field.name)) for recipe in RECIPES.values())
        assert f"| `{field.name}` | {values} |" in page
    for recipe, games in IN_GAMES.items():
        for game, changes in games.items():
            values = " ".join(f"{name}={value}" for name, value in changes.items())
            assert f"| `{recipe}` | `{game}` | `{values}` |" in page
