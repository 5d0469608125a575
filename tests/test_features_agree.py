"""Features check each other, over random rules and random policies, most of them bad.

A few cases run with the tests, and 200 with `--full`.
"""

import math
import re

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import (
    Action,
    action_values,
    count_strategy,
    grade,
    grade_shoe,
    load_policy,
    probe,
    simulate,
    solve,
)
from bj_gym.cards import RANKS
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.report.card_words import index_rows
from bj_gym.strategy.chart import basic_strategy
from playing import CHOICES, PLAY, rules_from

CASES = [pytest.param(n, marks=[pytest.mark.full] if n >= 4 else []) for n in range(200)]
SEEN = {"observation": "dict", "count": None}


def random_rules(rng, **fixed):
    chosen = {name: values[rng.integers(len(values))] for name, values in CHOICES.items()}
    return rules_from(chosen | fixed)


def random_chart(rng):
    """Each cell has its own liking for each play. Most charts are keen on one, such as splits."""
    likings = rng.random((31, 2, 11, 11, 6))
    likings[..., rng.choice([Action.SPLIT, Action.SPLIT, *Action])] += rng.choice([0.5, 2])

    def policy(seen):
        cell = likings[seen["total"], seen["soft"], seen["pair"], seen["up_card"]]
        return (cell * seen["action_mask"]).argmax(axis=1)

    return policy


def mean_reward(policy, rules, seed, reward):
    """Over the first 100 rounds at each table of the vector env; and its standard error."""
    envs = gym.make_vec(PLAY, 2048, rules=rules, reward=reward, **SEEN)
    (seen, _), sums, rounds = envs.reset(seed=seed), np.zeros(2048), np.zeros(2048)
    while rounds.min() < 100:
        seen, rewards, ends, _, _ = envs.step(policy(seen))
        sums, rounds = sums + rewards * (rounds < 100), rounds + ends
    return sums.mean() / 100, sums.std() / 100 / math.sqrt(2048)


@pytest.mark.parametrize("case", CASES)
def test_four_ways_to_a_policys_value(case):
    rng = np.random.default_rng(case)
    limit = 4 if case < 4 else rng.choice([1, 2, 3, 4, 4, 6])
    rules = random_rules(rng, penetration=0, show_burn=False, max_hands=limit)
    policy = random_chart(rng)
    exact = grade(policy, rules, env_kwargs=SEEN).ev
    played = simulate(policy, rules, 200_000, case, env_kwargs=SEEN)
    sampled = grade_shoe(policy, rules, None, case, env_kwargs=SEEN, precision=0.01)
    paid = mean_reward(policy, rules, case, "expected" if case % 2 else "payout")
    for ev, stderr in ((played.ev, played.stderr), (sampled.ev, sampled.stderr), paid):
        assert ev == pytest.approx(exact, abs=4.2 * stderr + 1e-9), rules


@pytest.mark.parametrize("case", CASES)
def test_three_ways_to_the_values_of_a_hand(case):
    rng = np.random.default_rng(case)
    rules = random_rules(rng, show_burn=False)
    for _ in range(5):
        first, second, up = rng.choice(list("A23456789TTT"), 3)
        hand = f"{first} {first if rng.random() < 0.3 else second}"
        if set(hand.split()) == {"A", "T"}:
            continue
        solved, probed = solve(rules).values(hand, up), probe("mimic", hand, up, rules).values
        # `solve` always resplits; the others may decline to.
        assert probed.get(Action.SPLIT, 0) >= solved.pop(Action.SPLIT, 0) - 1e-9
        assert {play: probed[play] for play in solved} == pytest.approx(solved, abs=1e-9), rules
        env = gym.make(PLAY, rules=rules)
        env.reset(seed=case, options={"hand": hand, "up": up})
        values = action_values(env)
        values.pop(Action.INSURANCE, None)
        if Action.HIT in values or up != "A" or rules.peek != "never":
            best = max(values.values())
            is_before_peek = Action.HIT not in values and Action.SURRENDER not in values
            if not is_before_peek or rules.surrender == "early":
                assert best == pytest.approx(max(probed.values()), abs=1e-9), (rules, hand, up)


def follow_the_card(codes, rows, hand, up, count, legal):
    """What a reader of the printed chart and its rows of indices plays."""

    def index_says(hand, play):
        for its_hand, words, counts in rows:
            found = re.search(rf"\b{up}:([+-]\d+)( or less)?", counts)
            if its_hand == hand and words.startswith(play) and found:
                return count <= int(found[1]) if found[2] else count >= int(found[1])
        return None

    def cell(hand):
        row = next(row for row in SHOWN_ROWS if row_name(row) == hand)
        return codes[row, RANKS.index(up) + 1].upper()

    def is_due(play, letter, or_total=True):
        due = index_says(hand, play)
        if due is None and or_total and total:
            due = index_says(total, play)
        if due is None and cell(hand)[-1] == "P" and play in ("double", "stand"):
            return letter in cell(total) if total else False
        return letter in cell(hand) if due is None else due

    value = RANKS.index(hand[0]) + 1 if "," in hand else 0
    total = f"hard {2 * value}" if value > 2 else None
    splits = bool(value) and is_due("split", "P")
    for play, due in (
        (Action.SURRENDER, is_due("surrender", "R", or_total=not splits)),
        (Action.SPLIT, splits),
        (Action.DOUBLE, is_due("double", "D")),
        (Action.STAND, is_due("stand", "S")),
    ):
        if due and play in legal:
            return play
    return Action.HIT


@pytest.mark.parametrize("case", [CASES[0], *CASES[4:24]])
def test_a_printed_card_read_back_is_the_strategy_that_was_priced(case):
    rng = np.random.default_rng(case)
    usual = {"penetration": 0.5, "charlie": 0, "max_hands": 4, "double_any_cards": False}
    rules = random_rules(rng, decks=6, surrender="late", split_by="value", **usual)
    counter = count_strategy(rules, indices=["i18+fab4", "all", "fab4"][case % 3])
    codes = basic_strategy(rules).codes()
    rows = index_rows(counter.indices, codes)[1:]
    hands = {f"hard {t}": f"T {t - 10}" for t in range(12, 20)}
    hands |= {f"hard {t}": f"2 {t - 2}" for t in range(5, 12)}
    hands |= {f"soft {t}": f"A {t - 11}" for t in range(13, 21)}
    hands |= {f"{card},{card}": f"{card} {card}" for card in RANKS[:10]}
    for name, cards in hands.items():
        for up in RANKS[:10]:
            legal = solve(rules).values(cards, up)
            for count in range(-4, 7, 2):
                played = counter.advise_at(count, cards, up)
                read = follow_the_card(codes, rows, name, up, count, legal)
                assert read == played, (name, up, count)
    assert load_policy(counter).table is counter.table
