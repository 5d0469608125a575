"""A user's network is graded in eval mode, in whatever form it comes, and is left as it was."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

import bj_agents
from bj_gym import from_logits, grade, load_policy, per_hand, per_state, simulate

QUICK = {"max_hands": 1, "decks": 1, "charlie": 5}
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def body(inputs=51):
    return nn.Sequential(nn.Linear(inputs, 16), nn.BatchNorm1d(16), nn.Dropout(), nn.Linear(16, 6))


def ev(policy, **options):
    return grade(policy, QUICK, **options).ev


def state_of(net):
    tensors = {name: tensor.tolist() for name, tensor in net.state_dict().items()}
    return tensors, [part.training for part in net.modules()]


class ActorCritic(nn.Module):
    def __init__(self, returns):
        super().__init__()
        self.actor, self.critic, self.returns = body(), nn.Linear(51, 1), returns

    def forward(self, obs):
        return self.returns(self.actor(obs), self.critic(obs))


@pytest.mark.parametrize(
    "returns",
    [
        lambda logits, value: (logits, value),
        lambda logits, value: [value[:, 0], logits],
        lambda logits, value: {"value": value, "logits": logits},
        lambda logits, value: (logits.softmax(dim=1), value),
        lambda logits, value: (torch.distributions.Categorical(logits=logits), value),
    ],
)
def test_an_actor_critic_is_accepted_as_it_is(returns):
    net = ActorCritic(returns)
    before, actor = state_of(net), from_logits(copy.deepcopy(net.actor).eval())
    for deterministic in (True, False):
        expected = ev(actor, deterministic=deterministic)
        assert ev(from_logits(net), deterministic=deterministic) == pytest.approx(
            expected, abs=1e-6
        )
    assert state_of(net) == before


@pytest.mark.parametrize("returns", [lambda x, _: (x, -x), lambda x, value: (x, (value, value))])
def test_two_sets_of_scores_or_a_recurrent_state_are_refused(returns):
    with pytest.raises(ValueError, match="a method of the module that returns only the scores"):
        ev(from_logits(ActorCritic(returns)))


def test_a_module_behind_any_function_is_run_in_eval_mode_and_left_alone():
    def scores(obs):
        return net(torch.as_tensor(obs))

    class Predicts:
        def predict(self, obs):
            return scores(obs).argmax(dim=1)

    net = body()
    before, frozen = state_of(net), copy.deepcopy(net).eval()
    assert ev(from_logits(scores)) == ev(from_logits(frozen))
    greedy = ev(lambda obs: frozen(torch.as_tensor(obs)).argmax(dim=1))
    assert ev(lambda obs: scores(obs).argmax(dim=1)) == ev(Predicts()) == greedy
    one_row = np.ones((1, 51), np.float32)  # Batch norm refuses one row in training mode.
    grade(per_state(lambda _: int(scores(one_row).sum() > 0)))
    simulate(per_hand(lambda _: int(scores(one_row).sum() > 0)), QUICK, 20)
    assert state_of(net) == before


@pytest.mark.parametrize(
    "convert",
    [
        lambda net: torch.jit.freeze(torch.jit.script(net)),
        lambda net: torch.jit.script(net.train()),
        lambda net: torch.jit.script(net.train()).forward,
        lambda net: torch.jit.trace(net, torch.zeros(2, 51)),
        pytest.param(
            lambda n: torch.export.export(n, (torch.zeros(64, 51),)), marks=pytest.mark.slow
        ),
        pytest.param(
            lambda net: torch.export.export(
                net, (torch.zeros(3, 51),), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}]
            ).module(),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_frozen_scripted_or_exported_module_is_graded(convert):
    net = body().eval()
    expected, before = ev(from_logits(net), deterministic=False), state_of(net)[0]
    assert ev(from_logits(convert(net)), deterministic=False) == pytest.approx(expected, abs=1e-6)
    assert state_of(net)[0] == before


def test_a_module_that_was_traced_in_training_mode_is_refused_and_restored():
    traced = torch.jit.trace(body(), torch.rand(2, 51), check_trace=False)
    before = state_of(traced)
    with pytest.raises(ValueError, match="traced or exported in training mode"):
        ev(from_logits(traced))
    assert state_of(traced) == before


def test_discrete_observations_reach_a_linear_layer_as_floats_and_an_embedding_as_integers():
    arguments = {"env_kwargs": {"observation": "discrete", "count": None}}
    width = len(bj_agents.make_vec_env(1, **arguments["env_kwargs"]).reset()[0])
    linear = nn.Linear(width, 6)
    by_hand = from_logits(lambda obs: linear(torch.as_tensor(obs).float()))
    assert ev(from_logits(linear), **arguments) == ev(by_hand, **arguments)
    embedding = nn.EmbeddingBag(99, 6)
    by_hand = from_logits(lambda obs: embedding(torch.as_tensor(obs)))
    assert ev(from_logits(embedding), **arguments) == ev(by_hand, **arguments)


def test_probabilities_are_accepted_within_the_precision_of_their_type():
    def probs(obs, dtype):
        return net(torch.as_tensor(obs)).to(dtype).softmax(dim=1)

    net = nn.Linear(51, 6)
    rough, fine = (
        ev(lambda obs, dtype=dtype: probs(obs, dtype), deterministic=False)
        for dtype in (torch.bfloat16, torch.float32)
    )
    assert rough == pytest.approx(fine, abs=1e-3)
    with pytest.raises(ValueError, match="must add up to 1"):
        ev(lambda obs: 1.005 * probs(obs, torch.float32))
    thirds = torch.tensor([1 / 3, 2 / 3], dtype=torch.bfloat16)
    assert grade(per_state(lambda _: thirds), deterministic=False).exact


@pytest.mark.parametrize("name", ["pretrained-ppo", "pretrained-dqn", "pretrained-counter"])
@pytest.mark.parametrize("default", ["dtype", "device"])
def test_our_agents_play_the_same_under_other_defaults_of_torch(name, default):
    expected = simulate(load_policy(name), rounds=300)
    try:
        torch.set_default_dtype(torch.float64) if default == "dtype" else torch.set_default_device(
            "meta"
        )
        assert simulate(name, rounds=300) == expected
        assert torch.zeros(1).dtype == torch.float64 or torch.zeros(1).is_meta
    finally:
        torch.set_default_dtype(torch.float32)
        torch.set_default_device(None)
