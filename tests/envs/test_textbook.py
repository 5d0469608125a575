"""The textbook game, and the rules that came with it."""

import math
from collections import defaultdict
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import bj_gym
from bj_gym import (
    Action,
    basic_strategy,
    count_strategy,
    grade,
    load_policy,
    per_hand,
    policy_values,
    simulate,
    solve,
)
from playing import PLAY, play

TEXTBOOK = "TextbookBlackjack-v0"

STATES = list(product(range(4, 22), range(1, 11), (0, 1)))

CAUTIOUS = {state: int(state[0] < 20) for state in STATES}


def test_the_books_figures():
    assert solve("sutton-barto").ev == pytest.approx(-0.043113, abs=5e-7)
    assert policy_values(CAUTIOUS).v[13, 2, 1] == pytest.approx(-0.277204, abs=5e-7)


@pytest.mark.filterwarnings("error")
def test_the_env_has_the_spaces_and_types_of_gymnasiums():
    ours, theirs = gym.make(TEXTBOOK), gym.make("Blackjack-v1")
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    check_env(ours.unwrapped, skip_render_check=True)
    assert ours.reset(options={"cards": "A 5 K 9 T T"}) == ((21, 5, 1), {})
    assert ours.step(1) == ((21, 5, 0), 0, False, False, {})
    assert ours.step(np.True_) == ((31, 5, 0), -1, True, False, {})


@pytest.mark.slow
@pytest.mark.parametrize("name", ["random", "basic"])
def test_a_policy_wins_the_same_in_gymnasiums_env_and_in_ours(name, request):
    rounds = 10**6 if request.config.getoption("--full") else 20_000
    rng, exact = np.random.default_rng(0), policy_values(name, "sutton-barto")
    best = {state: int(max(q, key=q.get)) for state, q in exact.q.items()}
    for env in map(gym.make, ("Blackjack-v1", TEXTBOOK)):
        env.reset(seed=0)
        rewards = []
        while len(rewards) < rounds:
            state, done = env.reset()[0], False
            while not done:
                state, reward, done, _, _ = env.step(
                    rng.integers(2) if name == "random" else best[state]
                )
            rewards.append(reward)
        print(env.spec.id, name, np.mean(rewards), exact.ev)
        assert np.mean(rewards) == pytest.approx(exact.ev, abs=3.5 / np.sqrt(rounds))


def test_under_casino_rules_it_neither_insures_nor_skips_a_round():
    env = gym.make(TEXTBOOK, rules="stardust")
    assert env.reset(options={"cards": "T A 6 K"})[0] == (16, 1, 0)
    assert env.step(1)[1:3] == (-1, True)
    state = env.reset(options={"cards": "6 5 5 K"})[0]
    assert basic_strategy().act(env) == basic_strategy().predict(state)[0] == Action.HIT


def test_a_q_table_in_any_shape_is_the_same_policy():
    values = np.random.default_rng(0).random((32, 11, 2, 2))
    by_state = {(t, u, bool(a)): values[t, u, a] for t, u, a in STATES}
    shapes = [
        values.argmax(axis=-1),
        by_state,
        defaultdict(lambda: np.zeros(2), by_state),
        {(state, action): row[action] for state, row in by_state.items() for action in (0, 1)},
    ]
    by_hand = per_hand(lambda hand: int(values[hand.total, hand.up_card, int(hand.soft)].argmax()))
    assert {grade(shape).ev for shape in [values, *shapes]} == {grade(by_hand, "sutton-barto").ev}
    assert load_policy(values).predict((13, 2, 1))[0] == values[13, 2, 1].argmax()


@pytest.mark.parametrize("rules", ["stardust", "european"])
def test_state_and_action_values_are_the_solvers_for_the_solvers_play(rules):
    found, solution = policy_values("composition", rules), solve(rules)
    assert found.q[5, 1, 0] == pytest.approx(solution.values("2 3", "A"))
    assert found.q[4, 6, 0] == pytest.approx(solution.values("2 2", "6"))
    assert found.v[4, 6, 0] == pytest.approx(max(found.q[4, 6, 0].values()))
    assert found.to_frame().loc[(4, 6, 0), "split"] == found.q[4, 6, 0][Action.SPLIT]


def test_early_surrender_is_worth_what_is_published():
    games = [
        solve({"decks": 8, "surrender": kind})._game for kind in ("none", "early-ten", "early")
    ]
    none, ten, early = (
        100 * (g.start * np.take_along_axis(g.values, g.best[..., None], 2)[..., 0]).sum(axis=0)
        for g in games
    )
    assert (early - none)[[0, 9]] == pytest.approx([0.384, 0.242], abs=5e-4)
    assert (ten - none)[[0, 9]] == pytest.approx([0, 0.242], abs=5e-4)
    chart = basic_strategy({"decks": 8, "surrender": "early"})
    assert chart.ev == pytest.approx(games[-1].ev, abs=1e-4)
    assert chart.advise("T 2", "A") == chart.advise("3 3", "A") == Action.SURRENDER
    graded = grade("random", chart.rules)
    assert sum(mistake.cost for mistake in graded.mistakes) == pytest.approx(
        graded.regret, abs=1e-5
    )


def test_early_surrender_comes_before_the_peek():
    assert play("T T 6 A", "surrender", surrender="early").profit == -0.5
    assert play("T T 6 A", "stand", surrender="early").profit == -1
    assert play("T A 6 K", "stand surrender", surrender="early").profit == -0.5
    assert play("T A 6 K", "stand", surrender="early-ten").profit == -1
    assert play("T A 6 9", "stand", surrender="early-ten").legal == {"stand", "hit", "double"}
    assert play("T T 6 A", "surrender", surrender="early", peek="never").profit == -0.5
    assert solve({"surrender": "early"}).values("T 6", "A")[Action.HIT] < -0.65


def test_a_natural_may_be_hit_and_a_drawn_21_may_tie_one():
    assert play("A 9 K 9", "stand", stand_on_21=False).profit == 1.5
    assert play("A 9 K 9 T", "hit stand", stand_on_21=False).profit == 1
    assert play("5 T 6 A T", "hit", peek="never", natural_beats_21=False).profit == 0


def test_an_infinite_shoe_has_nothing_to_count():
    env = gym.make_vec(PLAY, 64, rules={"decks": "inf"}, count="ko")
    env.reset(seed=0, options={"cards": "A " * 30})
    assert not any(env.step(np.ones(64, int))[0][:, 48:].any() for _ in range(40))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: count_strategy("sutton-barto"), "counting needs a real shoe"),
        (lambda: simulate(count_strategy(), {"decks": "inf"}), "counting needs a real shoe"),
        (lambda: gym.make(PLAY, rules="sutton-barto", episode="shoe"), "needs a real shoe"),
        (lambda: solve("sutton-barto", [4] * 10), "needs a real shoe"),
        (lambda: gym.make(TEXTBOOK, sub=True), "unknown env argument .sub.; did you mean .sab."),
        (lambda: grade(np.zeros((10, 10, 2, 2))), r"shape is \(32, 11, 2, 2\)"),
        (lambda: grade({(12, 1, 0): 1}), r"nothing for the state \(12, 2, 0\)"),
        (lambda: grade(np.full((32, 11, 2), 0.3)), "two values or one action"),
    ],
)
def test_what_means_nothing_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_games_play_the_new_rules(cli):
    flags = "play", "--set", "surrender=early", "--coach", "--cards", "T T 6 A"
    assert "net -5," in cli(*flags, keys="10\ny\n")
    assert "surrender was better. To decline" in cli(*flags, keys="10\nn\n")
    text = cli("play", "sutton-barto", "--cards", "A 9 K 9 T", keys="10\na\nh\ns\n")
    assert ("net +10," in text, "stand +100.0%" in text, "cards left" in text) == (
        True,
        True,
        False,
    )


BELOW_17 = pytest.approx(-0.075852, abs=1e-6)

HITS = (np.arange(32) < 17)[:, None, None] & np.ones((32, 11, 2), bool)


@pytest.mark.parametrize(
    ("arguments", "best"),
    [
        ({"sab": True, "natural": True}, -0.04311311),
        ({"sab": False}, -0.04655598),
        ({"sab": False, "natural": True}, -0.02572918),
    ],
)
def test_solve_and_value_iteration_give_the_best_value_of_each_game(arguments, best):
    env = gym.make(TEXTBOOK, **arguments).unwrapped
    values = np.zeros(len(env.P))
    for _ in range(25):
        for state, actions in env.P.items():
            values[state] = max(
                sum(p * (reward + values[after]) for p, after, reward, _ in outcomes)
                for outcomes in actions.values()
            )
    assert (solve(env.rules).ev, env.initial_state_distrib @ values) == pytest.approx(
        [best] * 2, abs=1e-8
    )
    assert all(
        sum(p for p, *_ in o) == pytest.approx(1) for a in env.P.values() for o in a.values()
    )
    assert [env.states[state] for state in env.natural_states] == [(21, u, 1) for u in range(1, 11)]


@pytest.mark.slow
@pytest.mark.parametrize("natural", [False, True])
@pytest.mark.parametrize("env_id", [TEXTBOOK, "Blackjack-v1"])
def test_one_program_wins_the_exact_value_in_either_env(env_id, natural):
    env, rewards, naturals = gym.make(env_id, sab=False, natural=natural), [], []
    env.reset(seed=0)
    for _ in range(20_000):
        (state, _), done = env.reset(), False
        while not done:
            state, reward, done, _, _ = env.step(int(state[0] < 17))
        rewards.append(reward)
        naturals += [reward] if sorted(env.unwrapped.player) == [1, 10] else []
    exact = grade(HITS, gym.make(TEXTBOOK, sab=False, natural=natural).unwrapped.rules).ev
    assert np.mean(rewards) == pytest.approx(exact, abs=3.5 / math.sqrt(20_000))
    assert np.mean(np.equal(naturals, 0)) == pytest.approx(0.12, abs=0.035)
    assert max(naturals) == (1.5 if natural else 1)


def test_transitions_are_refused_where_the_state_is_not_markov():
    with pytest.raises(ValueError, match="infinite decks"):
        gym.make(TEXTBOOK, rules="stardust").unwrapped.P  # noqa: B018


@pytest.mark.parametrize("mode", gym.vector.AutoresetMode)
@pytest.mark.parametrize("arguments", [{}, {"rules": "stardust", "max_episode_steps": 2}])
def test_the_vector_env_gives_the_trajectories_of_gymnasiums_own(mode, arguments):
    native = gym.make_vec(TEXTBOOK, 8, autoreset_mode=mode, **arguments)
    looped = gym.make_vec(TEXTBOOK, 8, "sync", {"autoreset_mode": mode}, **arguments)
    assert not isinstance(native, gym.vector.SyncVectorEnv)
    assert (native.observation_space, native.action_space) == (
        looped.observation_space,
        looped.action_space,
    )
    assert repr(native.reset(seed=3)) == repr(looped.reset(seed=3))
    for actions in np.random.default_rng(0).integers(2, size=(40, 8)):
        outcome = native.step(actions)
        assert repr(outcome) == repr(looped.step(actions))
        if mode.name == "DISABLED" and (ended := outcome[2] | outcome[3]).any():
            first, second = (env.reset(options={"reset_mask": ended}) for env in (native, looped))
            assert repr(first) == repr(second)


@pytest.mark.parametrize("action", [2, -1, 0.5])
def test_the_vector_env_takes_only_hits_and_stands(action):
    env = gym.make_vec(TEXTBOOK, 2)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=f"from 0 to 1, not {action}"):
        env.step([0, action])


@pytest.mark.parametrize("tables", [3, 50])
def test_a_strategy_reads_the_vector_envs_columns(tables):
    env, basic = gym.make_vec(TEXTBOOK, tables), bj_gym.basic_strategy("sutton-barto")
    columns, _ = env.reset(seed=1)
    one_by_one = [basic.predict(tuple(map(int, state)))[0] for state in zip(*columns, strict=True)]
    assert basic.predict(columns)[0].tolist() == basic.act(env).tolist() == one_by_one
