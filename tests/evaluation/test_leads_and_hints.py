"""A comparison says how each player stands against basic strategy, and a grade what to try."""

import json
import math
import re
from html import unescape

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import DQN, PPO

import bj_gym
from bj_gym import Action
from bj_gym.evaluation.leads import Lead, verdict
from playing import PLAY

SMALL = {"decks": 2, "max_hands": 2}


def like_basic(change):
    """Basic strategy, with its plays modified by `change`."""
    basic = bj_gym.basic_strategy(SMALL)
    return lambda obs: change(basic.predict(obs)[0], obs)


def never_splits(plays, obs):
    return np.where(plays == Action.SPLIT, Action.HIT, plays)


def lead_of(policy, rules, rounds=20_000, **options):
    return bj_gym.compare([policy], rules, rounds, **options).entries[0].over_basic


def test_where_every_round_is_dealt_afresh_the_lead_is_exact():
    rules = SMALL | {"penetration": 0}
    gap = bj_gym.grade("mimic", rules).ev - bj_gym.grade("basic", rules).ev
    assert lead_of("mimic", rules, 100) == Lead.of(gap, 0, "exact")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "rules", "others"),
    [
        ("never-bust", SMALL, 0),
        ("hi-lo", {"decks": 2, "max_hands": 2, "peek": "ace", "surrender": "early"}, 2),
    ],
)
def test_valued_decisions_agree_with_real_money_and_have_far_less_noise(policy, rules, others):
    found = bj_gym.compare(["basic", policy], rules, 2 * 10**6, other_players=others).entries[1]
    quiet, money = found.over_basic, found.lead
    assert quiet.method == "valued decisions"
    assert abs(quiet.ev - money.ev) < 3 * math.hypot(quiet.stderr, money.stderr)
    assert quiet.stderr < money.stderr


@pytest.mark.slow
def test_a_bettors_lead_is_from_solved_shoes_and_agrees_with_real_money():
    rules = {"decks": 4, "max_hands": 1}
    counter = bj_gym.count_strategy(rules, ramp={1: 4, 3: 8})
    lead = lead_of(counter, rules, 100_000)
    counting, basic = (bj_gym.simulate(each, rules, 2 * 10**7) for each in (counter, "basic"))
    assert lead.method == "solved shoes"
    assert abs(lead.ev - counting.ev + basic.ev) < 3 * math.hypot(
        lead.stderr, counting.stderr, basic.stderr
    )


def test_where_decisions_cannot_be_valued_the_lead_is_in_real_money():
    assert lead_of("mimic", "horseshoe", 2000, other_players=2).method == "real money"


@pytest.mark.parametrize(
    ("leads", "sentence"),
    [
        ({"ppo": (0.001, 1e-4)}, "ppo beats basic strategy by 0.100% of a bet per round."),
        ({"ppo": (-0.002, 0)}, "Basic strategy beats ppo by 0.200% of a bet per round."),
        (
            {"ppo": (1e-4, 1e-4)},
            "The gap between ppo and basic strategy is within the margin of error "
            "(0.020% of a bet per round).",
        ),
        (
            {"ppo": (0.001, 3e-4), "dqn": (0.0015, 4e-4)},
            "The gap between dqn and ppo is within the margin of error "
            "(0.098% of a bet per round); dqn beats basic strategy by 0.150%.",
        ),
        ({"ppo": (0.1, math.inf)}, "There are too few rounds to tell ppo from basic strategy."),
    ],
)
def test_the_verdict_names_a_winner_only_beyond_the_error(leads, sentence):
    assert verdict({name: Lead.of(*lead, "") for name, lead in leads.items()}) == sentence


@pytest.mark.slow
def test_evaluate_takes_several_runs_and_the_page_says_what_the_terminal_does(cli, run, tmp_path):
    page, data = tmp_path / "report.html", tmp_path / "report.json"
    printed = cli("evaluate", run, "mimic", "--rounds", 5000, "--out", page, "--out", data)
    result, words = json.loads(data.read_text("utf-8")), " ".join(printed.split())
    shown = " ".join(unescape(re.sub("<[^>]*>", " ", page.read_text("utf-8"))).split()).replace(
        "±", "+/-"
    )
    assert [entry["name"] for entry in result["entries"]] == ["basic", "run", "mimic"]
    assert result["verdict"] in words and result["verdict"] in shown
    for line in printed.splitlines()[3:6]:
        assert " ".join(line.split()) in shown
    assert f"{result['entries'][1]['over_basic']['ev']:+.3%}" in printed.splitlines()[5]
    assert f"{result['entries'][1]['grade']['regret']:.4%}" in shown


@pytest.mark.slow
def test_an_untrained_model_gets_hints_and_a_good_one_none(cli, tmp_path):
    model = PPO("MlpPolicy", gym.make(PLAY), seed=0)
    model.save(tmp_path / "new.zip")
    hints = bj_gym.grade(model).hints
    assert any("MaskablePPO" in hint for hint in hints)
    assert " ".join(hints) in " ".join(cli("grade", tmp_path / "new.zip").split())
    assert bj_gym.grade("pretrained-ppo").hints == bj_gym.grade("basic", {"decks": 1}).hints == ()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (never_splits, "stopped splitting,"),
        (lambda plays, obs: np.where((plays == 1) & (obs[:, 29] > 0), 5, plays), "action_mask"),
        (lambda plays, obs: np.where(obs[:, 18] > 0, 0, plays), "soft hands"),
        (lambda plays, obs: np.where(obs[:, 9] > 0, 1, plays), "common hands"),
    ],
)
def test_a_hint_follows_from_the_fault(change, words):
    assert words in bj_gym.grade(like_basic(change), SMALL).hints[0]


def test_hints_fit_the_kind_of_policy(tables):
    assert bj_gym.grade("mimic").hints == ()
    assert bj_gym.grade(bj_gym.per_prompt(lambda prompts: ["?"] * len(prompts)), SMALL).hints == ()
    never_hits, soft_only = np.zeros((32, 11, 2), int), np.load(tables[2])
    never_hits[:12] = 1
    best = bj_gym.policy_values("composition", "sutton-barto").q
    for state, values in best.items():
        soft_only[state] = not state[2] and values[Action.HIT] > values[Action.STAND]
    hints = " ".join(" ".join(bj_gym.grade(x).hints) for x in (tables[2], never_hits, soft_only))
    assert "step size" in hints and "epsilon" in hints and "Soft hands" in hints
    assert not re.search("PPO|DQN|ent_coef|Huber|pairs|vec_env", hints)
    dqn = " ".join(bj_gym.grade(DQN("MlpPolicy", gym.make(PLAY, rules=SMALL), seed=0)).hints)
    assert "exploration_final_eps" in dqn and "ent_coef" not in dqn


def test_a_table_with_its_actions_swapped_is_told_so():
    best = bj_gym.policy_values("composition", "sutton-barto").q
    swapped = {state: (q[Action.HIT], q[Action.STAND]) for state, q in best.items()}
    (hint,) = bj_gym.grade(swapped).hints
    assert "swapped" in hint


def test_an_illegal_action_where_it_should_stand_anyway_gets_no_hint():
    harmless = like_basic(lambda plays, obs: np.where(plays == 0, 3 * (obs[:, 33] == 0), plays))
    found = bj_gym.grade(harmless, SMALL)
    assert (found.illegal_rate > 0.2, found.hints) == (True, ())


def test_a_hint_states_what_was_measured_and_offers_causes_as_possibilities():
    def surrenders_too_often(obs):
        is_stiff = (
            obs[:, layout["total"]][:, 9:13].any(axis=1) & ~obs[:, layout["soft"]].any(axis=1)
        ) & (obs[:, layout["legal_plays"]][:, 4] > 0)
        return np.where(is_stiff, 4, bj_gym.basic_strategy().predict(obs)[0])

    layout = gym.make(PLAY).unwrapped.layout
    *_, hint = bj_gym.grade(surrenders_too_often).hints
    assert "comes from surrendering" in hint and "noise in the rewards may" in hint


def test_a_dqn_of_another_library_is_not_told_of_ent_coef():
    model = PPO("MlpPolicy", gym.make(PLAY, rules={"max_hands": 1}), seed=0)
    assert "ent_coef" in " ".join(bj_gym.grade(model).hints)
    model.policy.qf = object()  # SBX's name for its Q-network
    assert "ent_coef" not in " ".join(bj_gym.grade(model).hints)


@pytest.mark.slow
def test_a_policy_that_fails_later_in_the_shoe_is_told_of_its_own_table():
    def stands_later(obs):
        return np.where(obs[:, layout["depletion"]][:, 0] > 0.2, 0, basic.predict(obs)[0])

    layout, basic = gym.make(PLAY).unwrapped.layout, bj_gym.basic_strategy()
    later, mimic = bj_gym.compare([stands_later, "mimic"], rounds=20_000).entries
    assert 'env_kwargs={"shuffle": "round"}' in later.warnings[-1] and not mimic.warnings
    own_table = bj_gym.compare([stands_later], rounds=100, env_kwargs={"shuffle": "round"})
    assert not own_table.entries[0].warnings


@pytest.mark.parametrize(
    "measure",
    [
        bj_gym.grade,
        bj_gym.ground_truth,
        bj_gym.policy_values,
        bj_gym.return_distribution,
        lambda policy, **options: bj_gym.probe(policy, "T 6", 9, **options),
    ],
)
def test_an_exact_figure_refuses_other_players(measure):
    with pytest.raises(ValueError, match="cannot use other_players=3"):
        measure("mimic", env_kwargs={"other_players": 3})


def test_ground_truth_does_not_pass_off_a_lone_players_rows_as_a_models_own():
    model = PPO("MlpPolicy", gym.make(PLAY, rules={"max_hands": 1, "decks": 1}, other_players=3))
    with pytest.raises(ValueError, match="trained beside other players"):
        bj_gym.ground_truth(model)
    assert bj_gym.ground_truth(model, env_kwargs={"other_players": 0}).ev == pytest.approx(
        bj_gym.grade(model).ev
    )
