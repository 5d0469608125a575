"""`ceiling` and `grade_shoe`. The long checks, marked `full`, are run by scripts/reproduce."""

import json

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

import bj_agents
import bj_gym
from bj_gym import Action, ceiling, grade, grade_shoe, load_rules, simulate, solve
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.evaluation.shoes.control_variate import ControlVariate
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions
from bj_gym.solver.decision import decision_values
from bj_gym.strategy.estimates import best_values, value_model
from playing import PLAY, all_rules, seeds
from recorded.v0_1a import STORED

SMALL = load_rules("stardust", decks=4, penetration=0.5, max_hands=1)
"""Without splits, a solve is quick."""

FRESH = load_rules("stardust", penetration=0)

BETS = 1, 8


def near(first, second):
    return abs(first.ev - second.ev) < 3 * np.hypot(first.stderr, second.stderr)


@settings(max_examples=12)
@given(all_rules, seeds)
def test_one_decision_has_the_values_of_a_whole_solve(rules, seed):
    rules = load_rules(
        rules, insurance=False, show_burn=False, peek=rules.peek.replace("ace", "always")
    )
    rng = np.random.default_rng(seed)
    for pair in (True, False):
        first, up, second = rng.choice(list("A23456789T"), 3)
        second = first if pair else second
        env = gym.make(PLAY, rules=rules)
        env.reset(options={"cards": [first, up, second, "5" if up != "5" else "6"]})
        (found,) = decision_values(rules, env.unwrapped.views())
        wanted = solve(rules).values([first, second], up)
        if env.unwrapped.action_masks().tolist() == [1, 0, 0, 0, 1, 0]:
            wanted = {
                Action.SURRENDER: wanted.pop(Action.SURRENDER),
                Action.STAND: max(wanted.values()),
            }
        found = {Action(a): found[a] for a in np.flatnonzero(~np.isnan(found))}
        if first == second and rules.max_hands not in (
            1,
            2,
        ):  # Unlike `solve`, it need not resplit.
            play = Action.SPLIT if Action.SPLIT in found else Action.STAND
            assert found.pop(play) >= wanted.pop(play) - 1e-9
        assert found == pytest.approx(wanted, abs=1e-9)


@pytest.mark.slow
def test_the_best_value_includes_insurance_where_it_pays():
    shoe = np.array([8] * 9 + [60])
    assert best_values(FRESH, shoe[None])[0] == pytest.approx(
        grade("perfect", load_rules(FRESH, max_hands=1), shoe).ev
        + solve(FRESH, shoe).ev
        - solve(load_rules(FRESH, max_hands=1), shoe).ev,
        abs=1e-10,
    )
    assert best_values(FRESH, shoe[None])[0] > solve(FRESH, shoe).ev + 0.005


@pytest.mark.slow
def test_off_fresh_shoes_it_agrees_with_grade():
    found, exact = grade_shoe("never-bust", FRESH, precision=2e-3), grade("never-bust", FRESH)
    assert found.ceiling == pytest.approx(solve(FRESH).ev)
    assert found.ev == pytest.approx(exact.ev, abs=3 * found.stderr)
    assert sum(mistake.cost for mistake in found.mistakes) == pytest.approx(found.regret)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("policy", "others"),
    [
        ("hi-lo", 0),
        pytest.param("basic", 0, marks=pytest.mark.slow),
        pytest.param("hi-lo", 2, marks=pytest.mark.slow),
    ],
)
def test_it_agrees_with_real_money_and_its_losses_add_up(policy, others):
    bets = BETS if policy == "hi-lo" else None
    found = grade_shoe(policy, SMALL, BETS, other_players=others, precision=1e-3)
    assert near(found, simulate(policy, SMALL, 2 * 10**7, bets=bets, other_players=others))
    losses = [found.betting_loss, found.playing_loss, found.insurance_loss]
    assert found.ceiling - found.ev == pytest.approx(found.regret) == sum(losses)
    assert found.by_count.to_frame().sum()[1:].tolist() == pytest.approx([1, *losses])
    assert found.by_depth.to_frame().sum()[1:].tolist() == pytest.approx([1, *losses])
    assert [row.depth for row in found.by_depth] == [0, 0.1, 0.2, 0.3, 0.4]
    assert found.by_depth[-1].playing_loss > found.by_depth[0].playing_loss
    assert min(losses) > 0
    assert ("no other player's cards" in found.note, found.exact) == (others > 0, not others)


@pytest.mark.slow
def test_the_perfect_player_has_no_regret_and_wins_the_ceiling():
    found = grade_shoe("perfect", SMALL, BETS, shoes=256)
    assert found.regret == 0
    assert near(found, ceiling(SMALL, BETS, shoes=2000))
    assert simulate("perfect", SMALL, 300, bets=BETS).mean_bet > 1


@pytest.mark.slow
def test_a_budget_of_shoes_takes_the_place_of_a_precision():
    few, more = (grade_shoe("basic", SMALL, BETS, shoes=count) for count in (200, 9000))
    assert more.rounds / few.rounds == pytest.approx(45, rel=0.03)
    assert near(few, more)
    assert grade_shoe("basic", SMALL, shoes=1).stderr == np.inf
    with pytest.raises(ValueError, match="not both"):
        grade_shoe("basic", SMALL, shoes=200, precision=0.01)


def test_the_richness_of_shoes_has_a_mean_of_zero():
    rng = np.random.default_rng(0)
    shoes = rng.permuted(np.tile(np.arange(208) % 52, (100_000, 1)), axis=1)
    richness = ControlVariate(SMALL, value_model(SMALL), BETS)(shoes)
    assert abs(richness.mean()) < 3 * richness.std() / len(shoes) ** 0.5 > 0


@pytest.mark.parametrize("kind", ["memory", "bets", "casinos"])
def test_the_regret_callback_takes_memory_bets_and_a_list_of_rules(kind):
    arguments = {"memory": {"episode": "shoe"}, "bets": {"bets": BETS}, "casinos": {}}[kind]
    envs = bj_agents.make_vec_env(4, seed=0, rules=SMALL, **arguments)
    model = (RecurrentPPO if kind == "memory" else PPO)(
        "MlpLstmPolicy" if kind == "memory" else "MlpPolicy", envs, n_steps=4, batch_size=16, seed=0
    )
    rules = [SMALL, FRESH] if kind == "casinos" else None
    model.learn(16, curve := bj_agents.RegretCallback(rules, shoes=32))
    wanted = grade(model, rules) if rules else grade_shoe(model, shoes=32)
    assert curve.history == [(16, pytest.approx(wanted.regret))]


def test_a_policy_with_memory_is_graded():
    class Remembering:
        def predict(self, obs, state=None, episode_start=None, deterministic=True):
            return obs[:, :13].any(axis=1), (np.zeros((1, len(obs))),)

    found = grade_shoe(Remembering(), SMALL, env_kwargs={"episode": "shoe"}, shoes=2000)
    assert near(found, grade_shoe("mimic", SMALL, shoes=2000))


def test_a_seed_gives_one_result_on_any_threads_and_ctrl_c_the_estimate_so_far():
    def interrupt(done, error):
        if done >= 0.5:
            raise KeyboardInterrupt

    first, second = (ceiling(SMALL, threads=n, precision=1, progress=interrupt) for n in (1, 2))
    assert first == second
    assert (first.interrupted, first.stderr < 1e-3) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"max_hands": 0}, "resplits"),
        ({"decks": 1, "penetration": 0.75}, ""),
        ({"decks": "inf"}, ""),
    ],
)
def test_rules_that_make_it_approximate_are_named(changes, note):
    found = grade_shoe("basic", load_rules(SMALL, **changes), shoes=2000)
    assert note in found.note
    assert (found.exact, abs(found.ev) < 0.02) == (not note, True)


@pytest.mark.parametrize(("penetration", "others"), [(0.98, 0), (0.75, 3)])
def test_a_shoe_that_often_runs_out_within_a_round_is_left_to_real_money(penetration, others):
    rules = load_rules(decks=1, penetration=penetration, max_hands=1)
    with pytest.raises(ValueError, match=r"often runs out.*use simulate"):
        grade_shoe("basic", rules, other_players=others)
    result = bj_gym.compare(["mimic"], rules, 1000, other_players=others)
    assert result.entries[0].over_basic.method == "real money"


@pytest.mark.slow
def test_the_commands_and_the_report(cli, tmp_path):
    flags = (
        "--set",
        "decks=4",
        "--set",
        "penetration=.5",
        "--set",
        "max_hands=1",
        "--bets",
        "1,8",
        "--precision",
        "1%",
    )
    assert json.loads(cli("ceiling", *flags, "--json"))["bets"] == [1, 8]
    assert "should insure" in cli("grade", "basic", "--whole-shoe", *flags)
    text = cli(
        "compare", "hi-lo", "--whole-shoe", "--rounds", 1000, *flags, "--out", tmp_path / "r.html"
    )
    assert "whole shoes" in text
    assert "Against the ceiling" in (tmp_path / "r.html").read_text("utf-8")
    assert "need --whole-shoe" in cli("grade", "basic", "--bets", "1,8", status=2)
    assert "precision" in cli("ceiling", "--precision", "0", status=2)


@pytest.mark.full
def test_the_ceiling_on_stardust():
    for bets, ev, error in ((None, -0.00124, 3e-5), ((1, 2, 4, 8), 0.02942, 1.4e-4)):
        found = ceiling("stardust", bets)
        print(found)
        assert found.ev == pytest.approx(ev, abs=1.96 * np.hypot(error, found.stderr))


@pytest.mark.full
@pytest.mark.parametrize("decks", [1, 6])
def test_deciding_afresh_after_a_split_gains_little(decks):
    player = bind("composition", PolicyOptions(load_rules(FRESH, decks=decks)))
    lockstep, gains = Lockstep(player, 8192, 0), []
    for _ in range(250):
        lockstep.open()
        lockstep.play(player, log=(log := []))
        views, played = (
            np.concatenate([step[part][step.views["held"] > 1] for step in log]) for part in (1, 2)
        )
        values = decision_values(player.rules, views)
        gains.append(
            (np.nanmax(values, axis=1) - values[np.arange(len(views)), played.astype(int)]).sum()
            / 8192
        )
    print(decks, np.mean(gains), np.std(gains) / 250**0.5)
    assert np.mean(gains) < 1e-4
    assert decks > 1 or np.mean(gains) > 0


@pytest.mark.full
@pytest.mark.parametrize(
    ("policy", "rounds"), [("basic", 10**9), ("hi-lo", 10**9), (STORED / "ppo", 10**8)], ids=str
)
def test_it_agrees_with_a_long_simulation(policy, rounds):
    bets = (1, 2, 4, 8) if policy == "hi-lo" else None
    found = grade_shoe(
        policy, bets=bets, precision=1e-4 if policy == "basic" else 2e-4 if bets else 1e-3
    )
    played = simulate(policy, rounds=rounds, bets=bets)
    print(found, played)
    assert near(found, played)


@pytest.mark.full
def test_the_intervals_cover_the_long_run_value():
    rules = load_rules(SMALL, decks=2, penetration=0.25)
    found = [grade_shoe("hi-lo", rules, BETS, seed, shoes=20_000) for seed in range(100)]
    played = simulate("hi-lo", rules, 10**9, bets=BETS)
    # Even this simulation is too rough to stand for the long-run value. The seeds' mean does.
    mean, error = (
        np.mean([each.ev for each in found]),
        np.mean([each.stderr for each in found]) / 10,
    )
    assert mean == pytest.approx(played.ev, abs=3 * np.hypot(error, played.stderr))
    covered = sum(low < mean < high for low, high in (each.interval for each in found))
    share = np.mean([each.share for each in found])
    shares_covered = sum(abs(each.share - share) < 1.96 * each.share_stderr for each in found)
    print(covered, shares_covered, played, mean, error)
    assert min(covered, shares_covered) >= 89
