"""Rounds at the table, and what must hold in all of them."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bj_gym import Action, Rules
from bj_gym.engine.live_table import LiveTable
from bj_gym.engine.shoe import random_below
from bj_gym.engine.state import OVER, STOOD, new_tables, seed_tables
from bj_gym.envs.drawing.scene import scene_of
from bj_gym.game.cards import full_shoe
from bj_gym.game.view import legal_masks
from playing import PLAY, any_rules, play, random_legal, seeds


def values_of(cards):
    return np.bincount(np.minimum(np.asarray(cards, int) // 4, 9), minlength=10)


def test_the_generator_is_numpys_sfc64():
    theirs = np.random.SFC64(1)
    state = theirs.state["state"]["state"].copy()
    with np.errstate(over="ignore"):
        mine = [random_below(state, 416) for _ in range(50)]
    assert mine == [(int(bits) >> 11) * 416 >> 53 for bits in theirs.random_raw(50)]


def test_every_card_is_as_likely_in_every_place():
    tables = new_tables(Rules(decks=1, penetration=0.99), 5200)
    seed_tables(tables, 0)
    for place in range(len(tables)):
        LiveTable(tables[place : place + 1]).open_round()
    counts = np.stack([np.bincount(column, minlength=52) for column in tables["cards"][:, :52].T])
    assert ((counts - 100) ** 2 / 100).sum() == pytest.approx(51 * 51, abs=5 * 72)


@pytest.mark.parametrize(
    ("cards", "actions", "rules", "legal"),
    [
        ("8 6 8 T", "", {}, "stand hit double split surrender"),
        ("8 A 8 T", "", {}, "stand insurance"),
        ("8 A 8 9", "", {"insurance": False}, "stand hit double split surrender"),
        ("8 A 8 T", "", {"insurance": False}, "stand"),
        ("8 T 8 A", "", {"peek": "ace", "max_hands": 1}, "stand hit double surrender"),
        ("A 6 T T", "", {}, "stand"),
        ("A 6 8 T", "", {"double_on": "9-11"}, "stand hit surrender"),
        ("5 6 4 T", "", {"double_on": "9-11"}, "stand hit double surrender"),
        ("5 6 4 T", "", {"double_on": "10-11"}, "stand hit surrender"),
        ("A 6 8 T", "", {"double_on": "soft-or-11"}, "stand hit double surrender"),
        ("T 6 2 T", "", {"double_on": "soft-or-11"}, "stand hit surrender"),
        ("8 6 8 T 8", "split", {"max_hands": 2}, "stand hit double"),
        ("A 6 A T 5", "split", {"hit_split_aces": True}, "stand hit"),
        ("A 6 A T A", "split", {"resplit_aces": True}, "stand split"),
    ],
)
def test_legal_plays(cards, actions, rules, legal):
    assert play(cards, actions, **rules).legal == set(legal.split())


def test_each_part_is_paid_at_the_step_that_settles_it():
    assert play("T A 9 8", "insurance stand").rewards == [-0.5, 0]
    advance = -9 / 256  # With no peek, insurance is still open when the player stands.
    assert play("T A 9 K", "insurance stand", peek="never").rewards == [advance, -advance]
    assert play("T A 9 8", "insurance stand", peek="never").rewards == [advance, -0.5 - advance]
    assert play("8 7 8 T 7 T T", "split hit stand").rewards == [0, -1, 1]
    # A natural may yet give the split's bet back, so the bust is an advance and not yet money.
    assert play("8 T 8 A 7 T T", "split hit stand", peek="ace").rewards == [0, -1, 0]
    assert play("8 T 8 A 7 T T", "split hit", peek="ace").info["payout"] == 0
    assert play("8 T 8 A 7 T T", "split hit stand", peek="ace").info["payout"] == -1


def test_with_no_peek_a_natural_voids_a_surrender_and_beats_a_charlie():
    assert play("T T 6 A", "surrender", peek="never").profit == -1
    assert play("2 T 3 A 4", "hit", peek="never", charlie=3).profit == -1
    assert play("2 T 3 T 4", "double", charlie=3).profit == 2


def test_one_seat_can_split_every_ten_of_eight_decks():
    tens = " ".join("TJQK" * 32).split()
    cards = [
        tens[0],
        "9",
        tens[1],
        "9",
        *tens[2:],
        *"9" * 30,
        *"8" * 32,
        *"7" * 32,
        *"6" * 32,
        "5",
        "5",
    ]
    result = play(" ".join(cards), "split " * 127 + "stand " * 128, decks=8, max_hands=0)
    assert (result.done, result.profit) == (True, 30 - 66)


def test_burned_cards_are_counted_only_if_shown():
    for show, unseen in ((False, 49), (True, 44)):
        env = gym.make(PLAY, rules={"decks": 1, "burn_cards": 5, "show_burn": show})
        info = play("7 8 9 7", env=env).info
        assert env.unwrapped.views()["unseen"].sum() == unseen
        assert info["true_count"] == pytest.approx(info["running_count"] * 52 / unseen)
        assert info["depletion"] == 9 / 52


@given(any_rules, st.integers(1, 7), st.booleans(), st.booleans(), seeds)
@example(Rules(decks=1, penetration=0.99, max_hands=0, resplit_aces=True), 7, True, False, 0)
@example(Rules(decks=1, penetration=0.99, face_up=False, burn_cards=5), 7, True, True, 1)
@example(Rules(decks=1, penetration=0.99), 1, False, True, 2)
def test_rounds_end_with_every_card_accounted_for(rules, seats, eager, expected, seed):
    live, rng = (
        LiveTable(new_tables(rules, 1, seats, expected=expected)),
        np.random.default_rng(seed),
    )
    seed_tables(live.tables, seed)
    for _ in range(40):
        live.open_round()
        check_round(live, rules, lambda mask: random_legal(mask, rng, eager))


def test_seven_seats_that_split_and_draw_all_they_can_never_exhaust_one_deck():
    rules = Rules(decks=1, penetration=0.99, max_hands=0, resplit_aces=True, hit_split_aces=True)
    live, fullest = LiveTable(new_tables(rules, 1, 7)), 0
    seed_tables(live.tables, 0)
    for _ in range(400):
        live.open_round()
        greedy = lambda mask: next(a for a in (Action.SPLIT, Action.HIT, Action.STAND) if mask[a])  # noqa: E731
        fullest = max(fullest, check_round(live, rules, greedy))
    assert fullest >= 41  # so the dealer's reserve was reached


def check_round(live, rules, choose):
    """Deal and play a round, check it, and return how many cards it took."""
    table, size = live.state, 52 * rules.decks
    live.tables["seats"]["reward"] = 0
    live.deal()
    for _ in range(2 * size):
        if table.phase == OVER:
            break
        live.act(choose(legal_masks(live.views(table.turn)["legal"], 6)[0]))
    assert table.phase == OVER
    assert (np.bincount(table.cards[:size]) == rules.decks).all()
    scene = scene_of(table, [])
    hands = [hand for seat in scene.seats for hand in seat.hands]
    on_table = [card for hand in (scene.dealer, *hands) for card in hand.cards]
    assert sorted(on_table) == sorted(table.cards[table.round_start : table.position])
    assert all(len(hand.cards) >= 2 for hand in hands)
    hidden = 0 if rules.show_burn or table.ran_dry else rules.burn_cards
    assert (
        table.unseen == full_shoe(rules.decks) - values_of(table.cards[hidden : table.position])
    ).all()
    if any(hand.status == STOOD for hand in table.hands[: table.hand_count]):
        assert table.dealer_total >= 17
    elif rules.player_natural_beats_21 or "blackjack" not in [hand.label for hand in hands]:
        assert len(scene.dealer.cards) == 2
    for seat, shown in zip(table.seats, scene.seats, strict=False):
        insurance = shown.insured * (1 if scene.dealer.label == "blackjack" else -0.5)
        assert seat.profit == pytest.approx(sum(hand.result for hand in shown.hands) + insurance)
        assert table.pays_expected or seat.reward == pytest.approx(seat.profit)
    return len(on_table)
