import itertools

import pytest

import support
from cardzoo import envs
from cardzoo.envs.rendering import Seat, Table, hand, row, stack
from cardzoo.envs.rendering.art import art_named, drawing
from cardzoo.envs.rendering.layout import HEIGHT, WIDTH, lay_out
from cardzoo.envs.rendering.positions import current_position, positions
from cardzoo.envs.rendering.scenes import Nameplate, Scene, game_part, last_move, scene_of
from cardzoo.envs.rendering.shapes import RED, Box, Label, Stamp
from cardzoo.envs.rendering.terminal import as_text
from cardzoo.envs.util.modules import load_module

NAMES = "ABCDEF"


def stamps_of(scene):
    return [shape for block in lay_out(scene) for shape in block if isinstance(shape, Stamp)]


def assert_readable(scene):
    """No card leaves the picture or covers the part of another that names it, and no words are cut."""
    stamps = stamps_of(scene)
    for index, card in enumerate(stamps):
        assert 0 <= card.x <= WIDTH - card.width and 0 <= card.y <= HEIGHT - card.height
        drawing(card.art, card.name)
        if card.name is None:
            continue
        assert card.height >= 42 or "tile" in card.art
        across, down = (0.3, 0.5) if art_named(card.art).overlaps and "tile" not in card.art else (1, 1)
        for later in stamps[index + 1 :]:
            beside = later.x >= card.x + across * card.width or later.x + later.width <= card.x
            assert beside or later.y >= card.y + down * card.height or later.y + later.height <= card.y, (card, later)
    assert not [
        shape for block in lay_out(scene) for shape in block if isinstance(shape, Label) and "..." in shape.text
    ]


def told(game, deal, moves, seat=None, **options):
    env = envs.make(game, **options)
    env.reset(seed=0, options={"deal": deal})
    for move in moves:
        env.step(move)
    names = NAMES[: env.max_num_agents]
    return [last_move(position, seat, names) for position in positions(env._started, 1)], env


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_every_position_can_be_read(variant):
    env = envs.make(variant[0], **variant[1])
    env.reset(seed=5)
    for _ in support.play_randomly(env, 5, 300):
        pass
    for position in positions(env._started):
        seat = None if position.number % 2 else position.number // 2 % env.max_num_agents
        scene = scene_of(position, seat, env.possible_agents)
        assert bool(scene.last_move) == (position.number > 0)
        if position.number % 5 == 0:
            assert_readable(scene)
            assert as_text(scene).isascii()


@pytest.mark.parametrize("players", range(2, 7))
def test_the_largest_hands_can_be_read_in_every_seat(players):
    deck = envs.GAMES["crazy_eights"].cards
    sets = [f"{kind}x2" for kind in envs.GAMES["three_up_three_down"].cards]
    holdings = [
        [hand(deck[:30], 30, "playing")],
        [hand(deck[:45], 45, "playing")],
        [hand(None, 29, "number", known=sets), row("up", "123", "number"), stack("down", 3, "number")],
    ]
    for groups in holdings:
        seated = tuple(Nameplate(name, 0, "") for name in NAMES[:players])
        scene = Scene("", "", Table([Seat(groups)] * players), seated, 0, "", "")
        assert_readable(scene)
        assert [stamp.name for stamp in stamps_of(scene)] == [
            card for group in groups for card in group.cards
        ] * players


def test_belote_in_words():
    hands = [["KH", "QH", "7C", "8C", "9C"], ["7H", "7D", "8D", "9D", "JD"], ["JH"], ["8H"]]
    deal = {"dealer": 0, "hands": hands, "stock": ["AH"]}
    words, _ = told("belote", deal, ["pass", "take H", "KH"], seat=3)
    assert words == ["B passed.", "C took hearts as trump, and picked up AH.", "A played KH and called Belote."]
    words, _ = told("belote", deal, ["pass"] * 8)
    assert words[-2:] == ["D passed.", "A passed. Nobody took, so the cards were dealt again."]


def test_pec_in_words():
    deal = {"dealer": 1, "hands": [["1", "4", "6"], ["5"]]}
    words, _ = told("pec", deal, ["flip", "centre", "flip", "keep", "flip", "keep"], players=2)
    assert words == [
        "A flipped a 1.",
        "A put a 1 in the centre.",
        "A flipped a 4.",
        "A kept a 4.",
        "B flipped a 5.",
        "PEC! B missed a place for a 5, and got a card from each opponent.",
    ]


def test_pec_shows_the_faces_won():
    first = [*"123456"] * 3
    words, env = told("pec", {"dealer": 1, "hands": [first]}, ["flip", "centre"] * 18, players=2, target=10)
    assert words[-1] == "A put a 6 in the centre. The hand is over: A won 3 faces."
    scene = scene_of(current_position(env._started), 0, "AB")
    assert [stamp.name for stamp in stamps_of(scene) if stamp.art == "faces"] == ["3"]


def test_three_up_three_down_in_words():
    deal = {"dealer": 1, "hands": [[*"111999"], [*"222345"]], "stock": ["7", "8", "10"]}
    moves = ["up 1"] * 3 + ["up 2"] * 3 + ["play 9x2", "pick up"]
    words, _ = told("three_up_three_down", deal, moves, seat=0)
    assert words[-3:] == ["B laid a 2 face up.", "A played two 9s and drew a 7, an 8.", "B picked up the pile (2)."]
    words, _ = told("three_up_three_down", deal, [*moves[:6], "play 9x3"], seat=1)
    assert words[-1] == "A played three 9s. The pile was cleared."


def test_dominoes_draws_the_real_chain_and_a_blocked_end():
    deal = {"hands": [["6-6", "4-4"], ["6-4"]]}
    words, env = told("dominoes", deal, ["6-4 b", "4-4 b"], table=(8, 4))
    assert words == ["B laid 6-4 at end b.", "A laid 4-4 at end b."]
    scene = scene_of(current_position(env._started), 0, "AB")
    assert as_text(scene).splitlines()[6:15] == [
        "  ###########",
        "          X #",
        "            #",
        "    6     4 #",
        "  a | 6-4 | #",
        "    6     4 #",
        "            #",
        "            #",
        "  ###########",
    ]
    shapes = list(itertools.chain(*lay_out(scene)))
    opening, middle, double = [shape for shape in shapes if isinstance(shape, Stamp) and shape.name][-3:]
    assert (opening.name, middle.name, middle.art, double.name) == ("6-6", "6-4", "lying tile", "4-4")
    assert middle.x == opening.x + opening.width and double.x == middle.x + middle.width
    assert middle.y - opening.y == middle.y - double.y == middle.height / 2
    (blocked,) = [shape for shape in shapes if isinstance(shape, Box) and shape.fill == RED]
    assert double.x < blocked.x < double.x + double.width and blocked.y + blocked.height < double.y


@pytest.fixture
def own_game():
    """Kuhn poker after a bet. It is not registered, so other tests do not find it among the games."""
    env = envs.make(load_module(str(support.ROOT / "examples" / "kuhn_poker.py")).GAME, render_mode="ansi")
    env.reset(seed=0, options={"deal": {"dealer": 1, "hands": [["K"], ["J"]]}})
    env.step("bet")
    game_part.cache_clear()
    yield env
    game_part.cache_clear()


def test_a_game_without_a_scene_gets_one_from_its_view(own_game):
    env = own_game
    assert env.render().splitlines()[1:] == [
        "  player_0: score 0",
        "      hand: ##",
        "> player_1: score 0, dealer, to move",
        "      hand (1): J",
        "  checked: no   bet: yes",
        "player_0: bet.",
    ]
    assert [stamp.name for stamp in stamps_of(scene_of(current_position(env._started), None, "AB"))] == ["K", "J"]
    env.render_mode = "rgb_array"
    assert env.render().shape == (HEIGHT, WIDTH, 3)


def test_a_single_file_game_may_bring_its_scene(own_game, monkeypatch):
    def scene(view, hands):
        return Table([Seat([hand(cards, 1)]) for cards in hands], notes=[f"pot {2 + view['bet']}"])

    monkeypatch.setattr(own_game._variant.game.rules, "scene", scene, raising=False)
    assert own_game.render().splitlines()[-2:] == ["  pot 3", "player_0: bet."]


def test_a_card_that_its_art_lacks_is_named():
    with pytest.raises(ValueError, match="'playing' has no card 'joker'"):
        drawing("playing", "joker")
    with pytest.raises(ValueError, match="Did you mean 'playing'"):
        drawing("playng", "7H")
