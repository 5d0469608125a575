"""Figures and advice that were once wrong, each beside a sibling with other numbers."""

import json
import math
import re
import warnings

import gymnasium as gym
import numpy as np
import pytest

from bj_gym import (
    Action,
    action_values,
    count_strategy,
    grade,
    grade_shoe,
    load_rules,
    per_hand,
    plan,
    probe,
    solve,
)
from bj_gym.counting import HI_LO, SYSTEMS, load_count
from bj_gym.formats.q_tables import STATES
from bj_gym.terminal import drills
from playing import BETTING, PLAY

RAMP = {1: 2, 2: 4, 3: 8}
SMALL = load_rules("stardust", decks=2, max_hands=1, min_bet=10, max_bet=500)


def splits(value, resplits=True):
    def policy(seen):
        can = (seen["pair"] == value) & (seen["action_mask"][:, Action.SPLIT] > 0)
        is_first = seen["waiting"] == 0
        return np.where(can & (is_first | resplits), Action.SPLIT, seen["total"] < 13)

    return policy


@pytest.mark.parametrize(("value", "resplits"), [(10, True), (5, True), (8, False)])
def test_a_resplit_is_charged_once(value, resplits):
    terms = {"rules": {"decks": "inf"}, "env_kwargs": {"observation": "dict"}}
    found = grade_shoe(splits(value, resplits), precision=0.001, **terms)
    assert found.ev == pytest.approx(grade(splits(value, resplits), **terms).ev, abs=0.003)


@pytest.mark.parametrize(("card", "up"), [("T", "6"), ("5", "9")])
def test_best_play_after_a_split_may_decline_a_resplit(card, up):
    once = solve({"decks": "inf", "max_hands": 2}).values(f"{card} {card}", up)[Action.SPLIT]
    found = probe("basic", f"{card} {card}", up, {"decks": "inf"}).values[Action.SPLIT]
    assert found == pytest.approx(once, abs=1e-12)
    assert solve({"decks": "inf"}).values(f"{card} {card}", up)[Action.SPLIT] < once - 0.01


def test_where_the_dealer_does_not_look_values_allow_for_a_natural():
    values = solve({"peek": "ace", "surrender": "early"}).values("T 6", "T")
    assert (values[Action.SURRENDER], values[Action.HIT]) == pytest.approx(
        (-0.5, -0.5708), abs=1e-4
    )
    env = gym.make(PLAY, rules={"peek": "ace"})
    env.reset(seed=0, options={"hand": "6 5", "up": "T"})
    assert solve({"peek": "ace"}).values("6 5", "T") == pytest.approx(action_values(env))


@pytest.mark.parametrize(
    ("hand", "up", "play"),
    [("T 6", "T", Action.SURRENDER), ("4 3", "A", Action.SURRENDER), ("6 5", "T", Action.DOUBLE)],
)
def test_a_probe_asks_about_early_surrender(hand, up, play):
    found = probe("basic", hand, up, {"surrender": "early"})
    assert (found.action, found.cost) == (play, 0)
    assert found.values == pytest.approx(solve({"surrender": "early"}).values(hand, up))


def test_a_file_has_one_figure_alone_and_in_a_class_and_may_load_what_lies_beside_it(cli, tmp_path):
    np.save(tmp_path / "q.npy", np.arange(32)[:, None, None] < np.full((32, 11, 2), 17))
    (tmp_path / "q.py").write_text("import numpy\npolicy = numpy.load('q.npy')")
    alone = json.loads(cli("grade", tmp_path / "q.py", "--json"))
    (marked,) = json.loads(cli("grade", tmp_path / "*.py", "--json"))
    assert marked["regret"] == alone["regret"] == pytest.approx(0.032739, abs=1e-6)
    assert (marked["agreement"], marked["weighted_agreement"]) == (
        alone["agreement"],
        alone["weighted_agreement"],
    )
    assert "Graded on caesars" in cli("grade", tmp_path / "*.py", "--rules", "caesars")
    assert "no file matches" in cli("grade", tmp_path / "*.txt", status=2)


def test_a_pair_that_is_played_as_a_total_has_that_totals_index():
    at = count_strategy(indices="i18+fab4").advise_at
    assert at(6, "5 5", "T") == at(6, "6 4", "T") == Action.DOUBLE
    assert at(6, "7 7", "T") == at(6, "T 4", "T") == Action.SURRENDER
    assert (at(6, "5 5", "A"), at(0, "5 5", "A")) == (Action.DOUBLE, Action.HIT)
    assert count_strategy().advise_at(0, "8 8", "9") == Action.SPLIT


@pytest.mark.full
def test_a_plans_few_indices_are_the_best_with_its_ramp():
    found = plan(50_000, SMALL, "hi-lo", indices=3)
    ramp = {count: bet / 10 for count, bet in found.ramp.items()}
    known = {index for index, _ in found.indices}
    assert known == set(count_strategy(SMALL, ramp=ramp, indices=3).indices)
    assert known != set(count_strategy(SMALL, indices=3).indices)


@pytest.mark.full
def test_a_plan_gives_its_error_and_for_a_small_bankroll_the_safest_ramp(cli, tmp_path):
    found = plan(500, SMALL, "hi-lo")
    assert found.risk_of_ruin > 0.05
    assert "safest ramp" in found.note
    for bets in ("1:2,2:3,3:4", "2:$100"):
        assert plan(500, SMALL, "hi-lo", ramp=bets).risk_of_ruin > found.risk_of_ruin
    raw_error = found.sd_per_hour * 10 / math.sqrt(40e6)  # if no luck were taken out
    assert raw_error / 20 < found.win_stderr < raw_error
    (tmp_path / "local.toml").write_text("decks=2\nmax_hands=1\nmin_bet=10\nmax_bet=500")
    flags = "--rules", tmp_path / "local.toml", "--count", "hi-lo", "--ramp", "1:1.33333,2:$45"
    text = " ".join(cli("plan", 9000, *flags).split())
    assert re.search(r"win an hour \$\d+\.(\d+) \+/- 0\.0?\d ", text)
    assert "on local, with $9,000 2 decks, dealer stands on soft 17" in text
    assert "Tags: 2 +1, 3 +1" in text
    assert "1.33 ($13.33) from +1, 4.5 ($45) from +2" in text
    assert "cost an hour" in cli("plan", 300, "--rules", "sutton-barto")


def test_the_bets_drill_takes_an_unbalanced_count_as_its_strategy_does():
    cards = drills.true_count_cards(count_strategy("stardust", "ko", ramp=RAMP), bets=True)
    answers = {card.question: card.answer for card in cards}
    assert answers["Running count +0, 3 decks left: bet in $?"] == 4
    assert answers["Running count -11, 5 decks left: bet in $?"] == 2


def test_a_drill_and_the_coach_say_why(cli, tmp_path):
    flags = "--progress", tmp_path / "p.json", "--seed", 0
    assert re.search(r"Wrong: no\. The index is", cli("drill", "indices", *flags, keys="y\n" * 20))
    coached = cli("play", "--ramp", "1:2", "--rounds", 1, "--seed", 0, keys="5\ns\ns\n")
    assert "the ramp says $1.00, at a true count of +0" in coached
    assert "s splits" in cli("table", "--name", "Al", "-F", "--seed", 0, keys="q\n")


@pytest.mark.parametrize("bankroll", [2, 50])
def test_action_values_are_refused_in_other_units_than_the_envs(bankroll):
    env = gym.make(BETTING, bankroll=bankroll, utility="log", bets=(1,))
    env.reset(seed=0, options={"hand": "6 5", "up": "6"})
    with pytest.raises(ValueError, match="utility='log'"):
        action_values(env)


def test_tags_may_be_given_by_card_and_the_books_order_gets_a_warning():
    by_card = {"A": -1, "2-6": 1, "7-9": 0, 10: -1, "K": -1}
    for source in (by_card, "2-6:+1, 7-9:0, T-A:-1", "A=-1 2-6=1 7-9=0 10=-1"):
        assert load_count(source).tags == HI_LO.tags
    assert grade("2-6:1,7-9:0,T-A:-1").ev == grade("hi-lo").ev
    with pytest.raises(ValueError, match="no tag for 7, 8, 9"):
        load_count("2-6:1,T-A:-1")
    for system in SYSTEMS.values():
        with pytest.warns(UserWarning, match="give them by card"):
            load_count([*system.tags[1:], system.tags[0]])
        with warnings.catch_warnings(action="error"):
            load_count(system.tags)


def test_results_on_the_textbook_game_speak_of_it_alone(cli):
    found = grade({state: int(state[0] < 17) for state in STATES})
    assert "count=" not in found.conditions + grade("mimic", "sutton-barto").conditions
    assert {cell.hand_type for cell in found.chart} == {"hard", "soft"}
    assert "pair" not in cli("chart", "--rules", "sutton-barto") + found.chart._repr_html_()
    assert "pair" in cli("chart")


def test_the_two_agreements_have_two_labels(cli):
    assert "weighted" in cli("compare", "basic", "mimic", "--rounds", 100)


def test_what_the_docs_allow_is_not_refused(cli):
    assert "in 32 casinos" in cli("grade", "mimic", "--rules", "test-pool", "--set", "max_hands=1")
    marks = json.loads(cli("grade", "hi-lo", "zen", "--ramp", "2:2", "--indices", "none", "--json"))
    assert [row["regret"] for row in marks] == [grade("basic").regret] * 2
    for options in ({"peeked": True}, {"peeked": True, "hand": "A T"}):
        assert gym.make_vec(PLAY, 400).reset(seed=0, options=options)[0].shape == (400, 51)


@pytest.mark.parametrize("env_id", [PLAY, "TextbookBlackjack-v0", "vector"])
def test_a_new_generator_changes_the_cards(env_id):
    def cards(first_seed, generator_seed):
        env = gym.make_vec(PLAY, 2) if env_id == "vector" else gym.make(env_id)
        env.reset(seed=first_seed)
        env.np_random = np.random.default_rng(generator_seed)
        return np.array([env.reset()[0] for _ in range(10)]).tolist()

    assert cards(0, 5) == cards(1, 5) != cards(0, 6)


def test_a_picture_of_a_counters_chart_has_its_indices_and_ramp(cli, tmp_path):
    flags = (
        "--set",
        "decks=2",
        "--set",
        "max_hands=1",
        "--set",
        "min_bet=10",
        "--set",
        "max_bet=500",
    )
    for name, ramp in (("a", "2:3"), ("b", "2:5")):
        outs = [f"--out={tmp_path / name}.{suffix}" for suffix in ("png", "svg")]
        cli("chart", *flags, "--count", "hi-lo", "--ramp", ramp, *outs)
    assert (tmp_path / "a.png").read_bytes() != (tmp_path / "b.png").read_bytes()
    assert "hard 16 stand, unless you surrender" in (tmp_path / "a.svg").read_text()


def test_per_hand_is_still_a_policy_for_a_probe():
    assert probe(per_hand(lambda hand: "stand"), "T 6", "T", {"es": True}).action == Action.STAND
