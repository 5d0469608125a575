"""The probability distribution of one round's return."""

import csv
import json
import math

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import Action, grade, return_distribution, solve
from places import DATA
from playing import PLAY
from random_games import SEEN, random_chart, random_rules


@pytest.mark.slow
@pytest.mark.parametrize("hands", ["2", "4"])
def test_distributions_match_the_outside_figures(hands):
    with (DATA / "distribution.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["max_hands"] == hands]
    found = return_distribution("composition", {"surrender": "none", "max_hands": hands})
    assert (found.exact, "sampled" in found.note, found.probs.sum()) == (
        False,
        True,
        pytest.approx(1),
    )
    ours = dict(zip(found.returns, zip(found.probs, found.stderr, strict=True), strict=True))
    for row in rows:
        prob, error = ours[float(row["net_win"])]
        wanted = pytest.approx(
            float(row["probability"]), abs=4 * math.hypot(error, float(row["stderr"]))
        )
        assert prob == wanted


def payouts(policy, rules, rounds=60):
    envs = gym.make_vec(PLAY, 2048, rules=rules, shuffle="round", **SEEN)
    (obs, _), sums, found, played = envs.reset(seed=0), np.zeros(2048), [], np.zeros(2048)
    while played.min() < rounds:
        obs, rewards, ends, _, _ = envs.step(policy(obs))
        found.append((sums + rewards)[ends & (played < rounds)])
        sums, played = (sums + rewards) * ~ends, played + ends
    return np.concatenate(found).round(9)


@pytest.mark.slow
@pytest.mark.parametrize("case", range(12))
def test_an_exact_distribution_has_the_grades_mean_and_fits_the_envs_payouts(case):
    rng = np.random.default_rng(case)
    fixed = {"decks": "inf", "max_hands": 2 + case % 3} if case % 2 else {"max_hands": 1}
    rules, policy = random_rules(rng, show_burn=False, **fixed), random_chart(rng)
    found = return_distribution(policy, rules, env_kwargs=SEEN)
    assert (found.exact, found.stderr.max(), found.probs.sum()) == (True, 0, pytest.approx(1))
    assert found.mean == pytest.approx(grade(policy, rules, env_kwargs=SEEN).ev, abs=1e-9)
    paid = payouts(policy, rules)
    assert set(paid) <= set(found.returns)
    for result, prob in zip(found.returns, found.probs, strict=True):
        expected = prob * len(paid)
        assert np.sum(paid == result) == pytest.approx(expected, abs=4.5 * math.sqrt(expected) + 3)


@pytest.mark.parametrize(
    ("hand", "up", "play", "rules"),
    [
        ("8 8", "T", "split", {}),
        ("8 8", "A", "split", {"decks": "inf"}),
        ("T 2 4", "A", "hit", {}),
        ("6 5", "T", "double", {"peek": "ace"}),
        ("T 6", "T", "stand", {"surrender": "early"}),
    ],
)
def test_from_a_hand_and_a_first_play_the_mean_is_that_plays_value(hand, up, play, rules):
    found = return_distribution("composition", rules, hand=hand, up=up, action=play, samples=10**5)
    wanted = solve(rules).values(hand, up)[Action[play.upper()]]
    assert found.mean == pytest.approx(wanted, abs=4 * found.mean_stderr + 1e-9)


def test_cvar_and_the_commands(cli, tmp_path):
    found = return_distribution("mimic", hand="T 9", up="9")
    loses, pushes, _ = found.probs
    assert found.cvar(1) == pytest.approx(found.mean)
    assert (found.cvar(loses), found.cvar(2 * loses)) == pytest.approx((-1, -0.5))
    assert found.variance == pytest.approx(1 - pushes - found.mean**2)
    shown = json.loads(cli("distribution", "mimic", "--hand", "T 9", "--up", "9", "--json"))
    assert shown["probs"] == found.probs.tolist()
    assert "CVaR" in cli("distribution", "mimic", "--out", tmp_path / "d.png")
    assert "needs a hand" in cli("distribution", "--action", "hit", status=2)
    assert "do not allow" in cli("distribution", "--hand", "T 6", "--action", "split", status=2)
    flags = "--rules", "sutton-barto", "--bankroll", 4, "--goal", 8, "--rounds", 3
    assert "best bets and plays" in cli("session", *flags, "--out", tmp_path / "s.png")
