"""Belote for agents that read."""

from collections.abc import Sequence

from cardzoo.envs.core.language.wording import CARD_NAMES, SUITS, View, bullets, by_seat, card_in_words, listed
from cardzoo.envs.core.variant import Variant

_CLASSIC = {
    "redeal": "back one seat",
    "leader": "The dealer",
    "trumps led": "",
    "sweep": "Taking every trick earns 252 more, or 350 more if one player does it alone.",
    "level": "Level teams each score what they won.",
}
_FRENCH = {
    "redeal": "on one seat",
    "leader": "The player after the dealer",
    "trumps led": "When trumps are led you must go higher if you can, even over your partner.",
    "sweep": "Taking every trick scores 252 in all.",
    "level": "If the teams are level, the takers' card points are held over for the team that wins the next hand.",
}


def rules(variant: Variant) -> str:
    own, target = _FRENCH if variant.setup.fields["french"] else _CLASSIC, variant.options["target"]
    return bullets(
        f"This is a trick-taking game for two teams, with 32 cards: 7 to ace in each suit. {CARD_NAMES}",
        "Everybody is dealt five cards, and the next one is turned up. The bidding starts after the dealer.",
        'In its first round you may "pass", or take the turned card\'s suit as trump, as in "take H". In its second '
        f"you may take any other suit. If nobody takes, the deal moves {own['redeal']} and the cards are dealt again.",
        "The first to take ends the bidding and picks up the turned card. Every hand is then filled to eight cards.",
        f"{own['leader']} leads to the first trick, and each trick's winner to the next. A move is a card's name.",
        "You must follow suit. While an opponent is winning the trick, you must also trump when you cannot follow, "
        "and a trump that you play must beat the best one if any of yours does.",
        own["trumps led"],
        "The best trump takes the trick or, without one, the best card of the suit led.",
        "Trumps from the top, with their points: J 20, 9 14, A 11, 10 10, K 4, Q 3, 8 0, 7 0.",
        "The other suits from the top: A 11, 10 10, K 4, Q 3, J 2, 9 0, 8 0, 7 0.",
        f"With 10 for the last trick, there are 162 points to share. {own['sweep']}",
        "The king and queen of trump in one hand are a Belote, worth 20. It is called for you as you play the first.",
        "Takers who end behind the defenders keep only their Belote, and the defenders get the rest of their points. "
        f"Otherwise each team scores its points. {own['level']}",
        f"The deal moves on one seat after each hand, until a team has {target} points and is ahead. That team wins."
        if target
        else "The first hand that is played decides the game.",
    )


def position(view: View, names: Sequence[str]) -> list[str]:
    bids = (f"{names[bid['seat']]} {bid['bid']}" for bid in view["bids"])
    lines = [f"Your hand: {listed(view['hand'])}.", f"The bids of this hand: {listed(bids, 'none yet')}."]
    lines += [f"Points held over: {view['held']}."] * bool(view["held"])
    if view["phase"] == "bidding":
        stage = "first" if len(view["bids"]) < 4 else "second"
        return [*lines, f"It is the {stage} round of bidding, and the turned card is {view['turned']}."]
    team, trick = view["seat"] % 2, listed(f"{names[play['seat']]} played {play['card']}" for play in view["trick"])
    lines += [
        f"Trump is {SUITS[view['trump']]}, taken by {names[view['taker']]}, who picked up {view['turned']}.",
        f"In this trick {trick}. {names[view['winning']]} is winning it." if view["trick"] else "You lead to a trick.",
        f"Card points in this hand: your team {view['points'][team]}, the other team {view['points'][1 - team]}.",
        *by_seat("Tricks won", view["tricks"], names),
        *by_seat("Cards played in this hand", view["played"], names),
        *by_seat("Cards known to be held", view["known"], names),
    ]
    return lines if view["belote"] is None else [*lines, f"{names[view['belote']]} has called Belote."]


def meaning(move: str, view: View, names: Sequence[str]) -> str:
    if move == "pass":
        return ""
    return f"make {SUITS[move[-1]]} trump" if move.startswith("take") else card_in_words(move)
