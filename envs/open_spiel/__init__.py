"""Importing this registers each game with OpenSpiel, as `cardzoo_NAME` and `cardzoo_NAME_vN`."""

from cardzoo.envs.open_spiel.game import register_with_open_spiel
from cardzoo.envs.registry import for_each_game

for_each_game(lambda game_id, _: register_with_open_spiel(game_id))
