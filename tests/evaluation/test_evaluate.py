"""`evaluate` puts the policies, the advice tables and perfect play on one scale."""

import json
import math
import re

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bj_agents
import bj_gym
from bj_gym.evaluation import references
from bj_gym.evaluation.advice import STRONGEST_SYSTEM, AdviceTable, advice_tables, observed_by
from bj_gym.evaluation.comparison_text import standing_rows
from bj_gym.evaluation.leads import Lead
from bj_gym.evaluation.standings import Standing
from bj_gym.game.counting import HI_LO, SYSTEMS
from bj_gym.game.env_config import read_config
from bj_gym.policy.q_table import TEXTBOOK

SMALL = {"decks": 2, "max_hands": 1}
FRESH = SMALL | {"penetration": 0}


def stands(observations):
    return np.zeros(len(observations), int)


def within_margins(one, other, stderr):
    return abs(one.ev - other) < 3 * math.hypot(one.stderr, stderr)


@pytest.mark.parametrize(
    ("policy", "env", "observes", "tables"),
    [
        ("mimic", {}, "hand", []),
        (stands, {"count": None}, "hand", []),
        (stands, {}, "hand, Hi-Lo count", ["Hi-Lo table"]),
        (stands, {"count": "ko"}, "hand, KO count", ["KO table"]),
        (stands, {"shuffle": "round"}, "hand, Hi-Lo count", []),
        (stands, {"count": [-0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0, 0, 0, -0.1]}, None, []),
        (
            stands,
            {"count": "zen", "composition": True},
            "hand, Zen count, the unseen cards' shares",
            ["Zen table", "Hi-Opt II table"],
        ),
        (
            stands,
            {"count": None, "show_cards": True, "bets": (1, 4)},
            "hand, every card dealt",
            ["Hi-Lo table", "Hi-Opt II table with aces"],
        ),
        (np.zeros((32, 11, 2), int), TEXTBOOK, "hand", []),
    ],
)
def test_a_policy_meets_the_tables_that_observe_what_it_does(policy, env, observes, tables):
    player = bj_gym.load_policy(policy, {"rules": SMALL} | env)
    assert [table.title for table in advice_tables(player)] == tables
    assert all(table.bets == player.bets for table in advice_tables(player))
    assert observes in (None, str(observed_by(player)))


def test_with_a_shuffle_every_round_every_figure_is_exact():
    result = bj_gym.evaluate("mimic", FRESH)
    basic, mimic = (bj_gym.grade(name, FRESH) for name in ("basic", "mimic"))
    (perfect,) = result.references
    assert (perfect.name, perfect.over_basic) == ("perfect", Lead.of(basic.regret, 0, "exact"))
    assert [entry.name for entry in result.entries] == ["basic", "mimic"]
    assert result.to_frame()["mean_win"].to_dict() == pytest.approx(
        {"perfect play": bj_gym.solve(FRESH).ev, "basic strategy": basic.ev, "mimic": mimic.ev}
    )
    assert result.entries[1].shoe_agreement == pytest.approx(mimic.weighted_agreement, abs=0.01)
    assert mimic.basic_regret == basic.regret


def test_printing_gives_the_commands_one_table_and_verdict(cli):
    printed = cli("evaluate", "mimic", "--set", "decks=2", "--set", "max_hands=1", "--set", "csm")
    rules = bj_gym.load_rules("stardust", **FRESH)
    assert printed.split() == str(bj_gym.evaluate("mimic", rules)).split()
    assert len(re.findall("^policy ", printed, re.MULTILINE)) == 1
    assert "regret" not in printed and "payout" not in printed


@pytest.mark.parametrize("asked", [{"rounds": 2000}, {"bankroll": 50}])
def test_real_payouts_are_on_request_and_have_their_own_full_columns(asked):
    assert bj_gym.evaluate("mimic", FRESH).entries[1].simulation is None
    result = bj_gym.evaluate("mimic", FRESH, **asked)
    played = result.entries[1].simulation
    assert (played.rounds, played.bankroll) == (
        asked.get("rounds", 5e5),
        asked.get("bankroll", 1e3),
    )
    leads, payouts = (
        set(re.split(r"\s\s+", line)[1:]) for line in str(result).splitlines() if "policy  " in line
    )
    assert leads and payouts and not leads & payouts


def test_a_simulation_has_no_empty_column(cli):
    assert "gap" not in cli("compare", "mimic", "--rounds", 100).partition("Real payouts")[2]
    assert "SCORE:" not in cli("simulate", "--rounds", 100)


def test_basic_strategy_is_listed_once_and_no_policy_passes_for_a_reference():
    result = bj_gym.evaluate({"mine": "basic", "perfect play": "mimic"}, FRESH)
    assert [entry.name for entry in result.entries] == ["mine", "perfect play #2"]


def test_a_q_table_is_one_policy_and_rests_on_one_seed(tables):
    table = {state: int(state[0] < 17) for state in np.ndindex(22, 11, 2)}
    assert "Q table rests on one training seed" in bj_gym.evaluate(table).verdict
    result = bj_gym.evaluate({"naive": tables})
    mean = np.mean([entry.over_basic.ev for entry in result.entries[1:]])
    assert result.to_frame().loc["naive", "over_basic"] == pytest.approx(mean)
    assert "naive, 3 seeds" in str(result) and "one training seed" not in result.verdict


@given(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5))
def test_the_mean_win_and_the_lead_agree_to_the_last_digit(basic, lead):
    rows = [Standing(name, "hand", Lead.of(ev, 0, "exact"), 1) for name, ev in enumerate((lead, 0))]
    _, agent, baseline = standing_rows(rows, Lead.of(basic, 0, "exact"))
    win, shown_lead, basic_win = (float(x.rstrip("%")) for x in (*agent[2:4], baseline[2]))
    assert win - basic_win == pytest.approx(shown_lead, abs=1e-9)


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ({"rules": "test-pool"}, "bj-gym grade"),
        ({"rules": "casinos"}, "bj-gym grade"),
        ({"rules": "goal"}, "bj-gym session"),
        ({"env_kwargs": {"bets": (1, 2), "bankroll": 20, "rounds": 5}}, "bj-gym session"),
    ],
)
def test_a_refusal_names_the_command_that_works(arguments, command):
    with pytest.raises(ValueError, match=command):
        bj_gym.evaluate(stands, **arguments)


def test_simulate_takes_its_policy_either_way_but_not_both(cli):
    quick = "--rounds", 100, "--json"
    assert cli("simulate", "mimic", *quick) == cli("simulate", "--policy", "mimic", *quick)
    assert json.loads(cli("simulate", "mimic", *quick))["policy"] == "mimic"
    assert "once" in cli("simulate", "mimic", "--policy", "basic", status=2)


def test_grade_labels_its_regret_and_gives_basic_strategys(cli):
    basic = bj_gym.grade("basic").regret
    assert f"(basic strategy: {basic:.5%})" in cli("grade", "mimic")
    assert "First-round regret" in cli("grade", "mimic")
    assert "\nRegret" in cli("grade", "mimic", "--rules", "play")
    shoe = [2, 8, 8, 8, 8, 4, 4, 4, 4, 12]
    assert (
        bj_gym.grade("mimic", SMALL, shoe).basic_regret == bj_gym.grade("basic", SMALL, shoe).regret
    )


@pytest.mark.slow
def test_the_measurement_is_that_of_compare_and_references_are_measured_once(monkeypatch):
    result = bj_gym.evaluate("zen", SMALL, 5000, seed=3)
    assert result.entries == bj_gym.compare(["basic", "zen"], SMALL, 5000, seed=3).entries
    for name in ("lead_over_basic", "_basic_figures"):
        monkeypatch.setattr(references, name, None)
    again = bj_gym.evaluate(stands, SMALL, env_kwargs={"count": "zen"})
    assert [(each.name, each.over_basic) for each in again.references] == [
        (name, each.over_basic)
        for name, each in zip(("zen", "perfect"), result.references, strict=True)
    ]


@pytest.mark.slow
def test_the_verdict_gives_each_agents_share_of_its_tables_gain():
    result = bj_gym.evaluate(["pretrained-ppo", bj_gym.count_strategy(indices=1), "mimic"])
    _, ppo, insures, mimic = (entry.over_basic.ev for entry in result.entries)
    table, perfect = (each.over_basic.ev for each in result.references)
    assert mimic < 0 < insures < ppo < perfect
    for words in (
        f"pretrained-ppo and hi-lo beat basic strategy by {ppo:.3%} and {insures:.3%} of a bet",
        f"mimic trails basic strategy by {-mimic:.3%}",
        f"The best of them is pretrained-ppo, {ppo - insures:.3%} ahead of hi-lo.",
        f"Of the {table:.3%} that the Hi-Lo table gains over basic strategy, hi-lo takes "
        f"{insures / table:.0%}.",
        "pretrained-ppo rests on one training seed",
    ):
        assert words in result.verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "others", "bets"),
    [({"decks": 1, "penetration": 0.6, "max_hands": 2}, 0, None), (SMALL, 2, (1, 4))],
)
def test_the_mean_wins_agree_with_long_runs_of_real_payouts(rules, others, bets):
    result = bj_gym.evaluate("hi-lo", rules, other_players=others, bets=bets)
    table, perfect = result.references
    basic, counter = (
        bj_gym.simulate(name, rules, 10**8, other_players=others, bets=sizes)
        for name, sizes in (("basic", None), ("hi-lo", bets))
    )
    assert within_margins(result.basic_win, basic.ev, basic.stderr)
    stderr = math.hypot(basic.stderr, counter.stderr)
    assert within_margins(table.over_basic, counter.ev - basic.ev, stderr)
    assert perfect.over_basic.ev > table.over_basic.interval[1]
    assert (table.simulation is not None) == (result.rounds > 0) == bool(bets)


@pytest.mark.slow
def test_perfect_plays_lead_agrees_with_its_own_valued_decisions():
    result = bj_gym.evaluate("perfect", SMALL, 30_000)
    played = result.entries[1].over_basic
    assert played.method == "valued decisions"
    assert within_margins(result.references[-1].over_basic, played.ev, played.stderr)


@pytest.mark.slow
def test_beside_face_down_cards_the_leads_are_payouts_and_perfect_play_is_left_out():
    result = bj_gym.evaluate("hi-lo", SMALL | {"face_up": False}, other_players=1)
    assert [(each.name, each.over_basic.method) for each in result.references] == [
        ("hi-lo", "real money")
    ]
    assert "the leads are from real payouts" in " ".join(str(result).split())


@pytest.mark.slow
def test_a_recurrent_bettor_meets_the_classic_systems_at_its_bets(tmp_path):
    result = bj_gym.evaluate("pretrained-counter", rounds=20_000)
    assert [(each.name, each.bets) for each in result.references] == [
        ("hi-lo", (1, 2, 4, 8)),
        ("hi-opt-2", (1, 2, 4, 8)),
        ("perfect", (1, 8)),
    ]
    assert "beats the Hi-Lo table" in result.verdict
    page = bj_gym.write_report(result, tmp_path / "report.html").read_text("utf-8")
    assert "pretrained-counter has no chart" in page and "Bankrolls" in page


@pytest.mark.slow
def test_flat_and_betting_policies_each_get_references_at_their_own_bets():
    policies = {"flat": "hi-lo", "ramp": bj_gym.count_strategy(SMALL, bets=(1, 4))}
    assert [each.label for each in bj_gym.evaluate(policies, SMALL, 2000).references] == [
        "hi-lo table, flat bet",
        "hi-lo table, bets 1,4",
        "perfect play, flat bet",
        "perfect play, bets 1 to 4",
    ]


@pytest.mark.full
@pytest.mark.parametrize("bets", [(1.0,), (1.0, 8.0)])
def test_no_built_in_system_measurably_beats_the_strongest(bets):
    def lead(system, counts_aces=False):
        table = AdviceTable(system, bets, counts_aces)
        return references._table_reference(table, read_config({})).over_basic

    strongest = lead(STRONGEST_SYSTEM, len(bets) > 1)
    assert strongest.interval[0] > lead(HI_LO).interval[1]
    for other in map(lead, SYSTEMS.values()):
        assert other.ev < strongest.ev + 2 * math.hypot(other.stderr, strongest.stderr)


@pytest.mark.slow
def test_an_sb3_model_is_evaluated_at_the_table_where_it_trained():
    from sb3_contrib import MaskablePPO

    env = gym.make("CasinoBlackjack-v0", rules=SMALL, other_players=1, count="zen")
    callback, model = bj_agents.RegretCallback(every=10**6), MaskablePPO("MlpPolicy", env, seed=0)
    result = bj_gym.evaluate(model.learn(1, callback), rounds=20_000)
    assert (result.other_players, result.references[0].name) == (1, "zen")
    ((_, lead, stderr),) = callback.leads
    assert within_margins(result.entries[1].over_basic, lead, stderr)
