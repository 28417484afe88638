"""The ends of hands and of games: their frames, the reasons for each score, and forfeits."""

import random

import pytest
from PIL import Image

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.envs.rendering.positions import positions
from cardzoo.envs.rendering.scenes import scenes_at
from cardzoo.envs.rendering.terminal import as_text
from cardzoo.envs.replays import Replay
from helpers import belote_hands
from helpers.scripted import Table


def scenes(env, first=0, seat=None):
    names = "ABCDEF"[: env.max_num_agents]
    return [scene for position in positions(env._started, first) for scene in scenes_at(position, seat, names)]


def last_scenes(env, seat=None):
    return scenes(env, len(env.record()["moves"]), seat)


def test_the_last_trick_of_a_hand_is_drawn(cardzoo, tmp_path):
    tricks = belote_hands.HAND_88_TO_74
    env = belote_hands.played(tricks).env
    end, new_deal = last_scenes(env, seat=1)
    (trick,) = (group for group in end.table.centre if group.form == "trick")
    assert dict(zip(trick.seats, trick.cards, strict=True)) == dict(enumerate(tricks[-1].split()))
    assert end.ends_hand and not end.result and [player.score for player in end.players] == [88, 74, 88, 74]
    assert not new_deal.ends_hand and len(new_deal.table.seats[1].groups[0].cards) == 5

    envs.write_records("game.jsonl", [env.record()])
    last_two = ("replay", "game.jsonl", "--from", end.number - 1)
    frames = cardzoo(*last_two)[1].split("Belote: move")[1:]
    assert len(frames) == 3 and "end of the hand" in frames[1] and "player_2 QH" in frames[1]
    cardzoo(*last_two, "--out", "game.gif")
    with Image.open("game.gif") as animation:
        assert animation.n_frames == 3


def test_the_finished_chain_of_a_round_is_drawn():
    env, rng = envs.make("dominoes", target=1000), random.Random(0)
    env.reset(seed=1)
    while not any(env.view(0)["scores"]):
        laid = len(env.view(0)["chain"])
        env.step(move := rng.choice(support.legal_names(env)))
    end, new_deal = last_scenes(env, seat=0)
    assert (len(end.table.board.tiles), len(new_deal.table.board.tiles)) == (laid + (move != "pass"), 1)
    assert [list(seat.groups[0].cards) for seat in end.table.seats] == env.view(0)["laid_down"]


def test_the_terminal_shows_a_person_the_end_of_each_hand(cardzoo):
    out = cardzoo("play", "belote", "-a", "heuristic", "--seed", 1, typed=b"1\n" * 14)[1]
    assert "end of the hand" in out and "+10 for the last trick" in " ".join(out.split())


@pytest.mark.parametrize(
    ("tricks", "options", "expected"),
    [
        (
            "HAND_88_TO_74",
            {},
            ["A and C +88: +78 for cards won, +10 for the last trick.", "B and D +74: +74 for cards won."],
        ),
        (
            "HAND_SWEPT_WITH_BELOTE",
            {},
            [
                "A and C +532: +152 for cards won, +10 for the last trick, +350 for one player winning every trick, "
                "+20 for Belote, the king and queen of trump."
            ],
        ),
        (
            "HAND_THROWN_AWAY_79_TO_83",
            {},
            [
                "A and C +0: +79 for cards won, -79 for taking and then falling behind.",
                "B and D +162: +73 for cards won, +10 for the last trick, +79 from the takers, who fell behind.",
            ],
        ),
    ],
)
def test_a_belote_score_names_its_rules(tricks, options, expected):
    end = last_scenes(belote_hands.played(getattr(belote_hands, tricks), **options).env)[0]
    assert list(map(str, end.scoring)) == expected
    assert expected[0] in " ".join(as_text(end).split())


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_every_change_of_score_is_explained_to_the_point(variant):
    """Points that a game's own words leave out would be put down to the move, as "after 7H"."""
    env, bot = envs.make(variant[0], **variant[1]), agents.make("heuristic")
    env.reset(seed=3)
    changes = []
    while not support.is_over(env):
        before = env.view(0)["scores"]
        env.step(bot.act(env.turn()))
        if gains := {new - old for new, old in zip(env.view(0)["scores"], before, strict=True)} - {0}:
            changes += (scoring := last_scenes(env, seat=1)[0].scoring)
            assert {change.points for change in scoring} - {0} == gains
    assert last_scenes(env, seat=1)[-1].reason.endswith("."), "The ending names no rule."
    assert all(change.points == sum(award.points for award in change.awards) for change in changes)
    assert not [award for change in changes for award in change.awards if award.rule.startswith("after ")]


@pytest.mark.parametrize("rules", ["classic", "french"])
@pytest.mark.parametrize("tricks", [name for name in vars(belote_hands) if name.startswith("HAND_")])
def test_belotes_rare_scores_are_explained_too(rules, tricks):
    end = last_scenes(belote_hands.played(getattr(belote_hands, tricks), rules=rules).env)[0]
    assert end.scoring and "after " not in " ".join(map(str, end.scoring))


def test_the_cards_left_in_crazy_eights_are_counted_out():
    table = Table("crazy_eights", players=2, dealer=1, hand_size=1, hands=["5H", "8S"], stock="5D").play("5H")
    assert list(map(str, last_scenes(table.env)[0].scoring)) == ["B -50: -50 for holding 8S at 50 each."]


class Quitter:
    def act(self, turn):
        if len(turn.history) > 8:
            raise KeyError("plan")
        return turn.legal_actions[0]


@pytest.mark.parametrize("game", support.GAMES)
def test_a_forfeit_ends_as_the_standings_count_it(tmp_path, game):
    benchmarks.tournament(game, {"bad": Quitter(), "fair": "random"}, deals=1, seed=1, out=tmp_path)
    for record in benchmarks.load_records(tmp_path):
        replay = Replay(record)
        (scene,) = replay.scenes(None, replay.length)
        winners = [player.name.split()[0] for player in scene.players if player.status == "winner"]
        assert winners == ["fair"] * record["notes"]["seats"].count("fair")
        assert "bad" not in scene.result.partition("forfeited.")[2] and "over" not in scene.last_move
        assert scene.reason == "Cause: crash. KeyError: 'plan'"


@pytest.mark.parametrize("secret", [{"error": "KeyError: ('7D', '8D')"}, {"tried": "7D"}])
def test_only_its_own_seat_and_open_hands_are_told_the_details_of_a_forfeit(cardzoo, secret):
    env = Table("crazy_eights", players=2, dealer=0, hands=["2C", "7D 8D"], stock="5S").env
    envs.write_records("game.jsonl", [env.record() | {"forfeit": "player_1", "notes": {"cause": "crash"} | secret}])
    replay = Replay(*envs.read_records("game.jsonl"))
    reasons = [next(replay.scenes(seat)).reason for seat in (0, 1, None)]
    assert reasons[0] == "Cause: crash." and "7D" in reasons[1] and reasons[1] == reasons[2]
    out = cardzoo("replay", "game.jsonl", "--viewer", 0)[1]
    assert "Cause: crash." in out and "7D" not in out


def test_the_end_of_a_match_tells_its_score_before_the_last_hands_points():
    env = belote_hands.played(belote_hands.HAND_88_TO_74, target=80).env
    assert "Match to 80." in scenes(env)[0].table.notes
    assert as_text(last_scenes(env)[-1]).splitlines()[-5:-1] == [
        "A and C won.",
        "The match ended 88 to 74. It goes to whoever is ahead once 80 is reached.",
        "The last hand:",
        "  A and C +88: +78 for cards won, +10 for the last trick.",
    ]


def test_a_blocked_game_says_that_everybody_passed():
    env, reasons = envs.make("crazy_eights", players=6), {}
    for seed in range(200):
        env.reset(seed=seed)
        for _ in support.play_randomly(env, seed, 5000):
            pass
        reasons[0 in env.view(0)["hand_sizes"]] = last_scenes(env)[-1].reason
        if len(reasons) == 2:
            break
    assert reasons[False] == "Everybody passed, so the lowest penalty wins."
    assert reasons[True] == "The first player with no cards left wins."
