"""PEC! with full attention: never miss, and give a card to the opponent who is nearest to going out."""

from cardzoo.envs.games.pec.cards import MOST_CARDS
from cardzoo.envs.games.pec.rules import CENTRE, FLIP, KEEP, cards_left
from cardzoo.envs.kit import State, kernel, lowest, seat_after, without_lowest


@kernel
def heuristic(s: State, noise: int) -> int:
    best, fewest = KEEP if s.flipped >= 0 else FLIP, MOST_CARDS
    places = s.fits  # The centre, if it is among them, is the only one.
    while places:
        cards = cards_left(s, seat_after(s, s.player, lowest(places) - CENTRE))
        if cards < fewest:
            best, fewest = lowest(places), cards
        places = without_lowest(places)
    return best
