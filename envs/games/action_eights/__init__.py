"""Action Eights: Crazy Eights in which a queen skips, an ace reverses and a two makes the next player draw.

In this variant three ranks act when they are played, unless the card starts the pile or wins the game. A queen skips
the next player. An ace reverses the direction of play, which changes nothing between two players.

After a two the next player owes two cards. That player may only play another two, of any suit, which passes the debt on
with two cards more, or draw. The draw takes all the cards owed, as far as there are any, and ends the turn. The player
after that matches the two as usual. Neither a skipped turn nor such a draw counts as a pass.
"""

from cardzoo.envs.games import crazy_eights
from cardzoo.envs.games.action_eights.changes import FIELDS, apply, legal
from cardzoo.envs.games.action_eights.encoding import OBSERVATION, observe, view
from cardzoo.envs.games.action_eights.features import FEATURES, write_features, write_hidden_features

GAME = crazy_eights.GAME.variant(
    __name__, "action_eights", title="Action Eights", fields=FIELDS, observation=OBSERVATION, features=FEATURES
)

__all__ = ["GAME", "apply", "legal", "observe", "view", "write_features", "write_hidden_features"]
