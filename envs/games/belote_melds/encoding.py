"""What melds add to Belote's observation and features. The shown cards are already in what each seat may hold."""

from cardzoo.envs.games import belote
from cardzoo.envs.games.belote.rules import PASS, TAKE, bidding
from cardzoo.envs.games.belote.tricks import team_of
from cardzoo.envs.games.belote_melds.changes import are_declared
from cardzoo.envs.games.belote_melds.melds import MOST_IN_A_HAND, find_melds
from cardzoo.envs.games.bits import only_if
from cardzoo.envs.kit import FeatureLayout, Floats, Layout, State, Words, bit, inline_kernel, kernel, put, put_steps

MOST_IN_A_TEAM = 550

OBSERVATION = Layout(belote.GAME.observation)
DECLARED = OBSERVATION.add("declared", 1, "The first trick is complete, so the melds that score are known.")
MELD_POINTS = OBSERVATION.add("meld_points", 2, "The points of those melds / 550: ours, then theirs.")
OWN_MELDS = OBSERVATION.add(
    "own_melds", 1, "Until then, the points of the viewer's melds / 350. In the bidding the turned card counts too."
)

POSITION = Layout(belote.GAME.features.position)
MELDS = POSITION.add("melds", 8, "Whether melds are known; each team's meld points; until then, the viewer's.")
CONTRACT = POSITION.add("contract", 6, "For each team, how near its points, with melds, are to half of all the points.")

MOVE = Layout(belote.GAME.features.move)
MELDS_BY_TAKING = MOVE.add("melds", 3, "For a take, the meld points that the turned card adds.")

FEATURES = FeatureLayout(POSITION, MOVE, belote.GAME.features.hidden)


@inline_kernel
def _own_points(s: State, seat: int, with_turned: bool) -> int:
    return find_melds(s.hands[seat] | s.played[seat] | only_if(with_turned, bit(s.turned)), s.trump)[1]


@inline_kernel
def observe(s: State, seat: int, out: Floats) -> None:
    belote.observe(s, seat, out)
    if are_declared(s):
        out[DECLARED] = 1
        for steps in range(2):
            out[MELD_POINTS + steps] = s.meld_points[team_of(seat + steps)] * (1 / MOST_IN_A_TEAM)
    else:
        out[OWN_MELDS] = _own_points(s, seat, bidding(s)) * (1 / MOST_IN_A_HAND)


@kernel
def write_features(s: State, actions: Words, position: Floats, moves: Floats) -> None:
    belote.write_features(s, actions, position, moves)
    own = 0 if are_declared(s) else _own_points(s, s.player, False)
    ours, theirs = s.meld_points[team_of(s.player)], s.meld_points[team_of(s.player + 1)]
    put(position, MELDS, (1.0 * are_declared(s), ours / 100, theirs / 100, own / 100))
    put(position, MELDS + 4, (ours > 0, theirs > 0, own > 0, own >= 50))
    for side in range(2):
        team = team_of(s.player + side)
        belote_lead = 0 if s.belote < 0 else 20 if team_of(s.belote) == team else -20
        points = s.points[team] + (s.meld_points[team] - s.meld_points[1 - team] + belote_lead) / 2
        put(position, CONTRACT + 3 * side, (points / 81, min(max(points - 51, 0), 31) / 31, 1.0 * (points > 81)))
    gain = _own_points(s, s.player, True) - own if bidding(s) else 0
    for row in range(len(moves)):
        if TAKE <= actions[row] < PASS:
            moves[row, MELDS_BY_TAKING] = gain / 100
            put_steps(moves[row], MELDS_BY_TAKING + 1, (gain > 0) + (gain >= 50), 2)
