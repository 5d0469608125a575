"""`solve`: the values of a hand's plays."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bj_gym import Action, solve
from playing import any_rules, play


def test_values_list_the_legal_plays():
    assert list(solve().values("T 6", "T")) == [
        Action.STAND,
        Action.HIT,
        Action.DOUBLE,
        Action.SURRENDER,
    ]
    assert solve().values("A K", "9") == {Action.STAND: 1.5}
    assert Action.SPLIT in solve().values("J J", "6")
    assert Action.SPLIT not in solve().values("J Q", "6")
    assert solve({"charlie": 3}).values("2 3 4", "T") == {Action.STAND: pytest.approx(1)}


@settings(max_examples=25)
@given(any_rules, st.lists(st.sampled_from("A23456789TJ"), min_size=3, max_size=3))
def test_the_solver_and_the_engine_allow_the_same_plays(rules, cards):
    changed = vars(rules) | {"insurance": False}
    if rules.surrender.startswith("early"):  # Else it has a step of its own.
        changed["peek"] = "never"
    dealt = play(f"{cards[0]} {cards[2]} {cards[1]} 7", **changed)
    assert {
        action.name.lower() for action in solve(changed).values(cards[:2], cards[2])
    } == dealt.legal


def test_a_result_says_when_it_is_not_exact():
    assert solve({"max_hands": 0}).exact
    assert "can run out" in solve(shoe=[1, 1, 1, 1, 1, 1, 0, 0, 0, 2]).note
    rich = solve({"max_hands": 0}, [8, 4, 4, 4, 4, 4, 8, 8, 8, 96])
    assert not rich.exact
    assert "16 hands" in rich.note


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: solve(shoe=[4] * 9), "ten counts"),
        (lambda: solve(shoe=[-1] + [4] * 9), "count of A must be a whole number from 0 to 24"),
        (lambda: solve(shoe=[0] * 10), "at least 4 cards"),
        (lambda: solve().values("T T 5", "6"), "bust"),
        (lambda: solve().values("T", "6"), "at least two cards"),
        (lambda: solve().values("T X", "6"), "unknown card 'X'"),
        (lambda: solve("horseshoe").values("A A A A", "A"), "the shoe has 4"),
    ],
)
def test_bad_questions_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
