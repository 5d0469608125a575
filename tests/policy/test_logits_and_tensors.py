"""`from_logits`, and tensors in place of arrays."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

import bj_gym
from bj_gym import from_logits, grade, per_hand, per_state, simulate
from played_returns import random_net
from playing import BETTING

RULES = {"decks": 2, "max_hands": 1}


def masked(net, obs):
    obs = torch.as_tensor(obs)
    return net(obs).masked_fill(obs[:, 30:36] == 0, -torch.inf)


def test_it_plays_the_best_legal_action_or_the_softmax_over_the_legal_ones():
    net = random_net(51)
    best = grade(lambda obs: masked(net, obs).argmax(dim=1), RULES)
    for scores in (net, net.forward, lambda obs: net(torch.as_tensor(obs))):
        assert grade(from_logits(scores), RULES) == best
    assert best.illegal_rate == 0
    soft = grade(lambda obs: masked(net, obs).softmax(dim=1), RULES, deterministic=False)
    assert grade(from_logits(net), RULES, deterministic=False).ev == pytest.approx(
        soft.ev, abs=1e-6
    )


def test_a_module_runs_in_eval_mode_and_is_left_as_it_was():
    net = nn.Sequential(nn.BatchNorm1d(51), nn.Dropout(), nn.Linear(51, 6)).double()
    net[2].eval()
    before = copy.deepcopy(net.state_dict())
    assert grade(from_logits(net), RULES) == grade(from_logits(net), RULES)
    assert [part.training for part in net] == [True, True, False]
    assert all(torch.equal(value, before[name]) for name, value in net.state_dict().items())


def test_it_takes_dict_observations_bets_and_the_textbooks_states():
    class Below17(nn.Module):
        def forward(self, obs):
            total = obs["total"] if isinstance(obs, dict) else obs[:, 0]
            scores = torch.full((len(total), 6 if isinstance(obs, dict) else 2), -99.0)
            scores[:, 0], scores[:, 1] = 0, 16.5 - total
            return scores

    as_dict = grade(from_logits(Below17()), RULES, env_kwargs={"observation": "dict"})
    assert as_dict.ev == pytest.approx(grade("mimic", RULES).ev)
    assert grade(from_logits(Below17(), textbook=True)).ev == grade("mimic", "sutton-barto").ev
    size = gym.make(BETTING).observation_space.shape[0]
    highest = from_logits(lambda obs: np.tile([1, 0, 0, 0, 0, 0, 2, 3, 4, 5], (len(obs), 1)))
    assert (size, simulate(highest, rounds=100, env_kwargs={"bets": (1, 2, 4, 8)}).mean_bet) == (
        56,
        8,
    )


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (nn.Linear(51, 6), r"bj_gym\.from_logits\(net\)"),
        (from_logits(nn.Linear(51, 7)), r"in the shape \[2, 6\].* but returns \[2, 7\]"),
        (from_logits(nn.Linear(48, 6)), "env_kwargs"),
        (from_logits(lambda obs: nn.Linear(51, 6)(obs)), "pass the module itself"),
        (from_logits(lambda obs: (obs[:, :6], 0)), "and something else"),
        (from_logits(lambda obs: obs[:, :6] * np.nan), "not finite"),
    ],
)
def test_a_net_that_cannot_be_played_gets_the_way_out(policy, cause):
    with pytest.raises(ValueError, match=cause):
        grade(policy)


def test_tensors_do_wherever_arrays_do(tables):
    table = np.load(tables[2])
    wanted, values = grade(table).ev, torch.eye(2)[table.astype(int)].requires_grad_()
    for policy in (
        values,
        {state: values[state] for state in np.ndindex(22, 11, 2)},
        per_state(lambda state: values[state]),
        per_state(lambda state: values[state].argmax()),
        per_hand(lambda hand: torch.tensor(int(hand.total < 17))),
    ):
        assert grade(policy, "sutton-barto").ev == pytest.approx(wanted)


def test_a_state_of_tensors_comes_back_as_tensors():
    class HitsOnce:
        def predict(self, obs, state=None, episode_start=None):
            (steps,) = state or (torch.zeros(1, len(obs)),)
            steps = steps.masked_fill(torch.tensor(episode_start), 0)
            return (steps[0] == 0).long(), (steps + torch.ones(1, requires_grad=True),)

    once = simulate(HitsOnce(), "sutton-barto", 20_000)
    two_cards = grade(lambda obs: obs[:, 36] < 0.25, "sutton-barto")
    assert once.ev == pytest.approx(two_cards.ev, abs=4 * once.stderr)


@pytest.mark.slow
def test_a_learner_of_ones_own_is_scored_and_plotted_beside_the_baselines(tables):
    scores = [
        bj_gym.score("play", seeds, name="mine", steps=steps)
        for steps, seeds in ((1e5, tables[:2]), (1e6, tables[2]))
    ]
    frame = scores[0].to_frame()
    assert frame[["learner", "steps"]].values.tolist() == [["mine", 100_000]] * 2
    assert frame["run"].tolist() == [0, 1]
    assert set(frame.columns) - {"run"} <= set(bj_gym.baselines().to_frame().columns)
    lines = {x.get_label().strip(): x for x in bj_gym.plot_scores(scores).axes[0].lines}
    assert lines.keys() == {"ppo", "dqn", "basic", "mine"}
    assert lines["mine"].get_ydata() == pytest.approx([100 * result.score for result in scores])
    assert "more than the task's" in bj_gym.score("play", tables[0], steps=2e8).notes[1]
    for call, cause in (
        (lambda: bj_gym.plot_scores(bj_gym.score("play", tables[0])), "steps="),
        (lambda: bj_gym.plot_scores([scores[0], bj_gym.score("play-payout", "basic")]), "tasks"),
        (lambda: bj_gym.score("play", "pretrained-dqn", steps=1e6), "records 96,"),
        (lambda: bj_gym.score("play", "basic", steps=1e6), "leave steps out"),
    ):
        with pytest.raises(ValueError, match=cause):
            call()
