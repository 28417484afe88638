"""Belote in pictures and in words."""

from collections.abc import Sequence

from cardzoo.envs.core.history import Move
from cardzoo.envs.games.belote.tricks import BELOTE, HAND_POINTS, LAST_TRICK, LONE_SWEEP, SWEEP
from cardzoo.envs.kit.scene import (
    SUIT_NAMES,
    Award,
    Control,
    Group,
    Hands,
    Seat,
    Spot,
    Table,
    View,
    hand,
    row,
    stack,
    suit,
    trick,
)

_TEAMS = ("A", "B")


def cover_cards() -> Group:
    return row("", ["AH", "9H", "JH"], "playing")


def scene(view: View, hands: Hands) -> Table:
    seats = [
        Seat([hand(cards, view["hand_sizes"][seat], "playing", known=view["known"][seat])], _notes(view, seat))
        for seat, cards in enumerate(hands)
    ]
    held = [f"Held over: {view['held']}"] if view["held"] else []
    if view["phase"] == "bidding":
        centre = [stack("stock", view["stock"], "playing"), row("turned up", [view["turned"]], "playing", marked=0)]
        offer = f"take {SUIT_NAMES[view['turned'][-1]]}" if len(view["bids"]) < 4 else "take another suit"
        gains = [f"Last hand: {_by_team(view['last_gains'])}"] if view["last_gains"] else []
        return Table(seats, centre, [f"Bidding: {offer} or pass.", *gains, *held])
    # A finished trick stays on the table until the next is led, or nobody would see its last card.
    if view["trick"] or not any(view["tricks"]):
        label, plays, winner = "trick", view["trick"], view["winning"]
    else:
        label, plays, winner = "last trick", view["last_trick"], view["last_winner"]
    cards = trick(label, {play["seat"]: play["card"] for play in plays}, "playing", winner=winner)
    return Table(seats, [cards, suit("trump", view["trump"])], [f"This hand: {_by_team(view['points'])}", *held])


def _notes(view: View, seat: int) -> list[str]:
    roles = [
        role for role, key in (("dealer", "dealer"), ("taker", "taker"), ("Belote", "belote")) if view[key] == seat
    ]
    passed = view["phase"] == "bidding" and any(bid["seat"] == seat for bid in view["bids"][len(view["bids"]) & 4 :])
    return [f"team {_TEAMS[seat % 2]}", *roles, *["passed"] * passed]


def _by_team(points: Sequence[int]) -> str:
    return ", ".join(f"team {team} {each}" for team, each in zip(_TEAMS, points, strict=True))


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    who = names[move.seat]
    if move.action == "pass":
        return f"{who} passed." + ("" if after["bids"] else " Nobody took, so the cards were dealt again.")
    if before["phase"] == "bidding":
        return f"{who} took {SUIT_NAMES[after['trump']]} as trump, and picked up {before['turned']}."
    called = before["belote"] is None and after["belote"] is not None
    words = f"{who} played {move.action}{' and called Belote' * called}."
    if len(before["trick"]) == 3:
        words += f" {names[after['last_winner']]} won the trick."
    if sum(before["hand_sizes"]) == 1:
        gains = [after["scores"][team] - before["scores"][team] for team in range(2)]
        words += f" The hand scored: {_by_team(gains)}."
    return words


def explain_scores(move: Move, before: View, after: View) -> list[Award]:
    is_french = after["options"].get("rules") == "french"
    return with_contract(card_points(after, is_french), before, after, is_french)


def card_points(after: View, is_french: bool) -> list[Award]:
    last = after["last_winner"] % 2
    awards = [Award(team, after["points"][team] - LAST_TRICK * (team == last), "for cards won") for team in range(2)]
    awards.append(Award(last, LAST_TRICK, "for the last trick"))
    if not any(after["tricks"][1 - last :: 2]):
        if is_french or max(after["tricks"]) < sum(after["tricks"]):
            awards.append(Award(last, SWEEP - HAND_POINTS * is_french, "for winning every trick"))
        else:
            awards.append(Award(last, LONE_SWEEP, "for one player winning every trick"))
    return awards


def with_contract(awards: list[Award], before: View, after: View, is_french: bool) -> list[Award]:
    """Adds Belote, and moves the takers' points if they did not end ahead."""
    takers, defenders = after["taker"] % 2, 1 - after["taker"] % 2
    at_stake = sum(award.points for award in awards if award.seat == takers)
    if after["belote"] is not None:
        awards.append(Award(after["belote"] % 2, BELOTE, "for Belote, the king and queen of trump"))
    lead = sum(award.points if award.seat == takers else -award.points for award in awards)
    if lead < 0:
        awards.append(Award(takers, -at_stake, "for taking and then falling behind"))
        awards.append(Award(defenders, at_stake, "from the takers, who fell behind"))
    if lead:
        awards.append(Award(takers if lead > 0 else defenders, before["held"], "held over from a level hand"))
    elif is_french:
        awards.append(Award(takers, -at_stake, "held over, as the teams are level"))
    return awards


def explain_ending(view: View) -> str:
    return "One hand was played, so the team with more points wins."


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    if action == "pass":
        return Control("Pass")
    if view["phase"] == "play":
        return Control(f"Play {action}", (Spot(view["seat"], "hand", action),))
    is_turned = action[-1] == view["turned"][-1]
    return Control(f"Take {SUIT_NAMES[action[-1]]} as trump", (Spot(None, "turned up"),) * is_turned)


def why_not(spot: Spot, view: View, legal: Sequence[str]) -> str | None:
    if view["phase"] == "bidding":
        return "No card is played until somebody has taken a suit as trump. Take one, or pass."
    if spot.card is None or not view["trick"]:
        return None
    led, trump, suit_tried = view["trick"][0]["card"][-1], view["trump"], spot.card[-1]
    if suit_tried != led and legal[0][-1] == led:
        return f"You must follow suit, and {SUIT_NAMES[led]} were led."
    if suit_tried != trump:
        return f"You have no {SUIT_NAMES[led]} and an opponent is winning the trick, so you must play a trump."
    return "You can beat the best trump in the trick, so you must. Trumps rank J, 9, A, 10, K, Q, 8, 7."
