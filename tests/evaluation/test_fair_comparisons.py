"""A comparison has one table and one baseline, whatever its policies' order and names."""

import json
import math
import re
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import bj_gym
from bj_gym._inputs.errors import InputError
from bj_gym.loading.binding import bind_together
from bj_gym.loading.options import PolicyOptions

RULES = {"decks": 4, "max_hands": 1, "charlie": 5}


class Trained:
    """Plays as a built-in does, and like a trained agent knows the env that it came from."""

    def __init__(self, policy, **env):
        bound = bj_gym.load_policy(policy, {"rules": RULES} | env)
        self.predict, self.env_kwargs = bound.predict, bound.env_kwargs


@cache
def policies():
    ramp = bj_gym.count_strategy(RULES, ramp={1: 4, 2: 8})
    return {
        "basic": "basic",
        "mimic": "mimic",
        "composition": "composition",
        "ramp": ramp,
        "high roller": bj_gym.count_strategy(RULES, ramp={-99: 10, 2: 11}),
        "flat five": bj_gym.count_strategy(RULES, ramp={-99: 5}),
        "shuffled": Trained("hi-lo", shuffle="round"),
        "cut card": Trained("never-bust"),
        "trained ramp": Trained(ramp, bets=(1, 4, 8)),
    }


@cache
def money(name, shuffle):
    """A long run at that table. The built-in behind a `Trained` plays as it does, and sooner."""
    behind = {"shuffled": "hi-lo", "cut card": "never-bust", "trained ramp": policies()["ramp"]}
    policy = behind.get(name) or policies()[name]
    rounds = 10**6 if name == "composition" else 2 * 10**7
    return bj_gym.simulate(policy, RULES, rounds, seed=9, env_kwargs={"shuffle": shuffle})


def compared(chosen, names, table):
    try:
        entries = dict(zip(names, (policies()[name] for name in chosen), strict=True))
        return bj_gym.compare(entries, RULES, 8192, env_kwargs=table)
    except InputError as error:
        assert "trained at different tables" in str(error)
        return None


AWKWARD = ["basic strategy", "Basic Strategy", "basic", "a", "a #1", "a #2", "a 0", 7, "7", ""]


@pytest.mark.slow
@settings(max_examples=12)
@given(
    chosen=st.lists(st.sampled_from(range(9)), min_size=2, max_size=3),
    names=st.permutations(AWKWARD),
    table=st.sampled_from([None, None, {"shuffle": "round"}]),
)
@example(chosen=[6, 3], names=AWKWARD, table=None)
@example(chosen=[2, 4, 5], names=AWKWARD, table=None)
@example(chosen=[6, 8], names=AWKWARD, table=None)
def test_a_verdict_ignores_order_and_names_and_agrees_with_real_money(chosen, names, table):
    chosen = [list(policies())[place] for place in chosen]
    plain = [f"p{place}" for place in range(len(chosen))]
    one = compared(chosen, plain, table)
    turned = compared(chosen[::-1], plain[::-1], table)
    named = compared(chosen, names[: len(chosen)], table)
    disagree = "shuffled" in chosen and {"cut card", "trained ramp"} & {*chosen} and not table
    assert (one is None) == (turned is None) == (named is None) == bool(disagree)
    if disagree:
        return
    leads = [entry.over_basic for entry in one.entries]
    assert leads == [entry.over_basic for entry in turned.entries][::-1]
    assert leads == [entry.over_basic for entry in named.entries]
    assert one.verdict == turned.verdict
    figures = [re.findall(r"beats|within|[\d.]+%", each.verdict) for each in (one, named)]
    assert figures[0] == figures[1]
    assert len({entry.name for entry in named.entries}) == len(chosen)
    assert one.shuffle == ("round" if table or "shuffled" in chosen else "cut-card")
    basic = money("basic", one.shuffle)
    for name, lead in zip(chosen, leads, strict=True):
        simulation = money(name, one.shuffle)
        error = math.hypot(simulation.stderr, basic.stderr, lead.stderr)
        assert lead.ev == pytest.approx(simulation.ev - basic.ev, abs=4 * error), name
    if won := re.match(r"(\w+)[\w ]*? beats (\w+)", one.verdict.lower()):
        named_in = dict(zip(plain, chosen, strict=True)) | {"basic": "basic"}
        best, second = (money(named_in[name], one.shuffle) for name in won.groups())
        assert best.ev > second.ev - 3 * math.hypot(best.stderr, second.stderr)


def test_runs_from_different_tables_are_refused_until_the_table_is_named(cli, run, tmp_path):
    quick = "--steps", 300, "--set", "grades=1"
    cli("train", "dqn", "--task", "play", *quick, "--out", tmp_path / "play")
    cli("train", "tabular", "--set", "other_players=2", *quick, "--out", tmp_path / "crowd")
    for other, flag in (("play", "--env shuffle=cut-card"), ("crowd", "--other-players 0")):
        for runs in ((run, tmp_path / other), (tmp_path / other, run)):
            assert flag in cli("evaluate", *runs, status=2)
    crowd = json.loads(cli("evaluate", tmp_path / "crowd", "--rounds", 100, "--json"))
    assert [entry["simulation"]["env_kwargs"]["other_players"] for entry in crowd["entries"]] == [
        2,
        2,
    ]
    named = "--other-players", 0, "--rounds", 100, "--json"
    assert json.loads(cli("evaluate", run, tmp_path / "crowd", *named))["other_players"] == 0


def test_a_function_plays_at_the_trained_policys_table():
    found = bj_gym.compare([lambda obs: np.zeros(len(obs), int), policies()["shuffled"]], rounds=99)
    assert [entry.simulation.env_kwargs["shuffle"] for entry in found.entries] == ["round"] * 2


@pytest.mark.slow
def test_the_verdict_names_the_one_that_wins_more_money():
    found = bj_gym.compare(["composition", "hi-lo"], RULES, 20_000, bets=(10, 11))
    assert found.entries[1].over_basic.ev == pytest.approx(
        bj_gym.simulate("hi-lo", RULES, 10**8, bets=(10, 11)).ev - money("basic", "cut-card").ev,
        abs=4 * math.hypot(found.entries[1].over_basic.stderr, 0.0012),
    )


def test_flat_bettors_are_measured_from_basic_strategy_at_the_envs_smallest_bet():
    fresh = RULES | {"penetration": 0}
    one, five = (
        bj_gym.compare(["basic", "mimic"], fresh, 100, env_kwargs=env)
        for env in (None, {"bets": (5, 10)})
    )
    assert (five.basic_bet, five.entries[0].over_basic.ev) == (5, 0)
    assert five.entries[1].over_basic.ev == pytest.approx(5 * one.entries[1].over_basic.ev)


def test_every_entry_counts_whatever_its_name():
    fresh, stands = RULES | {"penetration": 0}, lambda obs: np.zeros(len(obs), int)
    good = bj_gym.load_policy("composition", {"rules": fresh})
    twins = [bj_gym.per_hand(lambda hand: "stand"), stands]
    found = bj_gym.compare(
        [*twins, {(t, u, a): t < 17 for t, u, a in np.ndindex(22, 11, 2)}], fresh, 99
    )
    assert [entry.name for entry in found.entries] == ["<lambda> #1", "<lambda> #2", "Q table"]
    verdict = bj_gym.compare({"basic strategy": "mimic"}, fresh, 99).verdict
    assert verdict.startswith("Basic strategy beats basic strategy #1 by")
    assert bj_gym.compare({7: good, "7": "mimic"}, fresh, 99).verdict.startswith("7 #1 beats")


@pytest.mark.slow
def test_a_policy_with_a_memory_may_come_first():
    first, second = bj_gym.compare(["pretrained-counter", "basic"], rounds=2000).entries
    assert second.lead.ev == second.simulation.ev - first.simulation.ev


def test_a_counting_system_gets_every_bet_that_the_agents_may_place():
    agents = [Trained("basic", bets=bets) for bets in ((1, 2), (1, 6))]
    for order in (agents, agents[::-1]):
        players = bind_together(["hi-lo", *order], PolicyOptions())
        assert players[0].config.bets == (1, 2, 6)
