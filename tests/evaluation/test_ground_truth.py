"""`ground_truth` agrees with rounds that are played in the env, and with `grade`."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

import bj_agents
import bj_gym
from bj_gym import Action, from_logits, grade, ground_truth
from played_returns import played_rows, random_net
from playing import CHOICES, PLAY

GAMES = {
    "six decks": "stardust",
    "one deck": "horseshoe",
    "infinite decks": {"decks": "inf", "resplit_aces": True, "stand_on_21": False},
    "no peek": {"decks": 1, "peek": "never", "max_hands": 2},
    "early surrender": {"decks": 2, "surrender": "early", "max_hands": 3},
    "peek under aces": {"decks": 4, "peek": "ace", "surrender": "early-ten", "max_hands": 3},
}
SMALL = {"decks": 2, "max_hands": 3, "charlie": 5}


def check_against_play(rules, env_kwargs, rounds):
    net = random_net(gym.make(PLAY, rules=rules, **env_kwargs).observation_space.shape[0])
    truth = ground_truth(from_logits(net), rules, env_kwargs=env_kwargs, deterministic=False)
    found = played_rows(truth, net, rules, env_kwargs, rounds)
    for name, scores in found.scores.items():
        print(f"{name}: {len(scores)} figures, z rms {np.mean(scores**2) ** 0.5:.3f}", end=", ")
        print(f"largest {np.abs(scores).max():.2f}")
        assert np.abs(scores).max() < 5.2, name
        assert np.mean(scores**2) < 1.1 + 5 / len(scores) ** 0.5, name
    return found


@pytest.mark.slow
@pytest.mark.parametrize("reward", ["payout", "expected"])
@pytest.mark.parametrize("game", GAMES)
def test_visits_and_values_agree_with_play_in_the_env(game, reward, request):
    rounds = 10**7 if request.config.getoption("--full") else 10**6
    found = check_against_play(GAMES[game], {"count": None, "reward": reward}, rounds)
    assert found.unknown_steps == 0
    assert min(len(found.scores[name]) for name in ("values in splits", "insurance values")) > 5


@pytest.mark.slow
def test_with_a_count_in_view_they_agree_too(request):
    rounds = 10**7 if request.config.getoption("--full") else 10**6
    check_against_play({"decks": 2, "max_hands": 1}, {"reward": "expected"}, rounds)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [SMALL, SMALL | {"peek": "never", "surrender": "early"}], ids=str)
def test_the_exact_gradient_agrees_with_finite_differences_of_grade(rules):
    net = random_net(51).double()

    def net_probs(observations):
        obs = torch.as_tensor(observations).double()
        return net(obs).masked_fill(obs[:, 30:36] == 0, -torch.inf).softmax(dim=1)

    truth = ground_truth(from_logits(net), rules, deterministic=False)
    (truth.visits[:, None] * truth.q * net_probs(truth.observations)).sum().backward()
    gradient = nn.utils.parameters_to_vector(each.grad for each in net.parameters())
    only_splits = torch.zeros_like(gradient)
    only_splits[-6 + Action.SPLIT] = 1
    for direction in (gradient / gradient.norm(), torch.randn_like(gradient).sign(), only_splits):
        values = []
        for step in (1e-5, -1e-5):
            moved = copy.deepcopy(net)
            weights = nn.utils.parameters_to_vector(net.parameters()) + step * direction
            nn.utils.vector_to_parameters(weights, moved.parameters())
            values.append(grade(from_logits(moved), rules, deterministic=False).ev)
        measured, exact = (values[0] - values[1]) / 2e-5, float(gradient @ direction)
        print(f"relative error {exact / measured - 1:.1e}")
        assert exact == pytest.approx(measured, rel=1e-3)


@pytest.mark.slow
@settings(max_examples=25)
@given(
    changes=st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in CHOICES.items()}),
    policy=st.sampled_from(["random", "composition", "mimic"]),
    form=st.sampled_from(["vector", "dict", "discrete"]),
)
def test_under_any_rules_the_rows_add_up_to_the_grade(changes, policy, form):
    if not changes.get("natural_beats_21", True):
        changes["peek"] = "never"
    changes["max_hands"] = min(changes.get("max_hands") or 2, 3)
    env = {"observation": form, "count": None, "reward": "expected"}
    truth = ground_truth(policy, changes, env_kwargs=env)
    assert truth.ev == pytest.approx(grade(policy, changes).ev, abs=1e-9)
    assert all(np.isfinite(each).all() for each in (truth.q, truth.q_optimal, truth.v))
    assert truth.action_probs.sum(axis=1) == pytest.approx(1)
    assert not truth.action_probs[~truth.action_masks].any()
    assert (np.where(truth.action_masks, truth.q[:, :1], truth.q) == truth.q[:, :1]).all()
    obs = truth.observations
    flat = np.column_stack(list(obs.values())) if form == "dict" else obs
    assert len(np.unique(flat, axis=0)) == len(truth.v)
    space = gym.make(PLAY, rules=changes, **env).observation_space
    assert space.contains({k: x[0] for k, x in obs.items()} if form == "dict" else obs[0])


@pytest.mark.slow
@pytest.mark.parametrize("limit", [0, 6])
def test_long_chains_of_resplits_add_up_too(limit):
    rules = {"decks": 2, "max_hands": limit, "charlie": 4}
    truth = ground_truth("random", rules, env_kwargs={"count": None})
    assert truth.ev == pytest.approx(grade("random", rules).ev, abs=1e-9)


def row_of(truth, env, hand, up, *actions):
    obs, _ = env.reset(options={"cards": f"{hand[0]} {up} {hand[1]} 7 {hand[2:]}"})
    for action in actions:
        obs = env.step(action)[0]
    (row,) = np.flatnonzero((truth.observations == obs).all(axis=1))
    return row


def test_a_split_hands_return_includes_the_hand_that_waits():
    rules = {"decks": "inf", "max_hands": 2}
    env, truth = gym.make(PLAY, rules=rules), ground_truth("composition", rules)
    pair, first = row_of(truth, env, "88", 6), row_of(truth, env, "888", 6, Action.SPLIT)
    alone = bj_gym.action_values(env)[Action.STAND]
    split = bj_gym.solve(rules).values("8 8", "6")[Action.SPLIT]
    assert truth.q_optimal[pair, Action.SPLIT] == pytest.approx(split)
    assert truth.q[first, Action.STAND] == pytest.approx(alone + split / 2)
    assert truth.is_approximate[[pair, first]].tolist() == [False, True]


def test_the_solver_declines_a_bad_resplit_and_unvisited_rows_have_values():
    rules = {"decks": "inf", "max_hands": 3}
    env, truth = gym.make(PLAY, rules=rules), ground_truth("mimic", rules)
    env.reset(options={"hand": "T T", "up": "6"})
    tens, again = row_of(truth, env, "TT", 6), row_of(truth, env, "TTT", 6, Action.SPLIT)
    assert (truth.visits[again], truth.visits[tens] > 0) == (0, True)
    two_hands = bj_gym.solve(rules | {"max_hands": 2}).values("T T", "6")[Action.SPLIT]
    assert truth.q_optimal[tens, Action.SPLIT] == pytest.approx(two_hands)
    assert truth.q[again, Action.STAND] < truth.q_optimal[again, Action.STAND]


def test_the_textbook_envs_rows_are_its_states_with_the_values_of_its_transitions():
    policy = bj_gym.per_state(lambda state: (0.3, 0.7) if state[0] < 19 else (1, 0))
    truth, game = ground_truth(policy, deterministic=False), gym.make("TextbookBlackjack-v0")
    process, probs = game.unwrapped, lambda s: policy(process.states[s] or (21,))
    v, visits = np.zeros(len(process.P)), process.initial_state_distrib.copy()
    for _ in range(30):
        arrivals = process.initial_state_distrib.copy()
        for state, actions in process.P.items():
            ways = [(probs(state)[a] * p, *rest) for a in actions for p, *rest in actions[a]]
            v[state] = sum(p * (reward + v[to] * (not done)) for p, to, reward, done in ways)
            for p, to, _, done in ways:
                arrivals[to] += visits[state] * p * (not done)
        visits = arrivals
    for state, frequency, value in zip(
        truth.observations.tolist(), truth.visits, truth.v, strict=True
    ):
        indices = [place for place, each in enumerate(process.states) if each == tuple(state)]
        assert frequency == pytest.approx(visits[indices].sum(), abs=1e-12)
        assert value == pytest.approx(np.average(v[indices], weights=visits[indices]), abs=1e-9)
    assert truth.q.shape == (280, 2)


def test_errors_are_weighted_by_visits_and_wrong_shapes_are_refused():
    truth = ground_truth("basic", SMALL | {"max_hands": 1}, env_kwargs={"count": None})
    assert truth.error(torch.tensor(truth.v + 0.5, requires_grad=True)[:, None]) == pytest.approx(
        (0.5, 0.5)
    )
    wrong_if_illegal = np.where(truth.action_masks, truth.q_optimal - 0.25, -np.inf)
    assert truth.error(wrong_if_illegal, optimal=True) == pytest.approx((-0.25, 0.25))
    off = truth.v + (np.arange(len(truth.v)) == 0)
    assert truth.error(off).bias == pytest.approx(truth.visits[0] / truth.visits.sum())
    for estimates in (truth.v[1:], truth.q.T, truth.q[:, :2], "v", truth.v * np.nan):
        with pytest.raises(ValueError, match="estimates"):
            truth.error(estimates)
    frame = truth.to_frame()
    assert (len(frame), frame.visits.sum()) == (len(truth.v), pytest.approx(truth.visits.sum()))
    assert isinstance(truth.visits.sum(), float)


@pytest.mark.parametrize(
    ("policy", "options", "cause"),
    [
        ("pretrained-counter", {}, "has a memory"),
        ("hi-lo", {"rules": "count"}, "with bets"),
        ("basic", {"env_kwargs": {"bets": (1, 2)}}, "with bets"),
        ("basic", {"rules": "casinos"}, "one casino"),
    ],
)
def test_what_has_no_rows_is_refused(policy, options, cause):
    with pytest.raises(ValueError, match=cause):
        ground_truth(policy, **options)


@pytest.mark.slow
def test_a_task_stands_in_place_of_rules(cli):
    net = from_logits(random_net(74))
    assert grade(net, "casinos").regret == bj_gym.score("casinos", net).score
    assert grade("mimic", "bj_gym/play-v0") == grade("mimic", "stardust")
    assert ground_truth("mimic", "play").env_kwargs["shuffle"] == "round"
    assert "shuffle=round" in cli("grade", "mimic", "--rules", "play")


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_run_logs_the_errors_of_its_values_and_the_report_draws_them(algorithm, tmp_path, cli):
    agent = bj_agents.train(algorithm, tmp_path / "run", rules=SMALL, steps=30_000, grades=2)
    _, last = bj_agents.load(tmp_path / "run").training["curve"]
    truth = ground_truth(agent, deterministic=algorithm == "dqn")
    errors = truth.error(agent.values(truth.observations), optimal=algorithm == "dqn")
    assert (last["value_bias"], last["value_rmse"]) == pytest.approx(errors, abs=1e-6)
    assert last["regret"] == pytest.approx(grade(agent).regret, abs=1e-9)
    assert last["value_rmse"] < 0.2
    logs = b"".join(path.read_bytes() for path in tmp_path.glob("run/tensorboard/events*"))
    assert b"grade/value_rmse" in logs
    cli("evaluate", tmp_path / "run", "--rounds", 100, "--out", tmp_path / "report.html")
    assert "A plot of values" in (tmp_path / "report.html").read_text("utf-8")
