"""The experiments of docs/diagnosing.md. Each prints its table, and most draw a picture in docs/.

python scripts/figures/diagnose.py huber       # or gradient, fit or waiting; or none, for all
"""

import argparse
from collections.abc import Callable
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import DQN
from torch import Tensor, nn

import bj_agents
import bj_gym
from bj_gym import Action
from bj_gym.game.cards import full_shoe, value_name
from bj_gym.report.plots.canvas import Picture, new_axes
from markdown_table import header, row

DOCS = Path(__file__).resolve().parents[2] / "docs"
SEEDS = 0, 1, 2
PLAYS = list(Action)[: Action.INSURANCE]
LEGAL = slice(30, 36)


def new_net(inputs: int, seed: int) -> nn.Module:
    """The shape of the built-in learners' networks."""
    torch.manual_seed(seed)
    layers = nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 6)
    return nn.Sequential(*layers)


def train_dqn(seed: int, is_squared: bool) -> DQN:
    envs = bj_agents.make_vec_env(256, seed=seed, infos=False, shuffle="round")
    model = DQN(
        "MlpPolicy",
        envs,
        learning_rate=lambda progress_remaining: 0.003 * progress_remaining,
        batch_size=512,
        gamma=1,
        train_freq=1,
        target_update_interval=20_000,
        exploration_final_eps=0.5,
        seed=seed,
    )
    squared = patch("torch.nn.functional.smooth_l1_loss", nn.functional.mse_loss)
    with squared if is_squared else nullcontext():
        return model.learn(2_000_000)


def huber() -> None:
    figure, axes = new_axes("", "bias of the learned value, in bets")
    header("loss", "seed", *(play.name.lower() for play in PLAYS), "regret")
    for (place, loss), seed in product(enumerate(("Huber", "squared")), SEEDS):
        model = train_dqn(seed, is_squared=loss == "squared")
        truth = bj_gym.ground_truth(model)
        errors = model.q_net(torch.tensor(truth.observations)).detach().numpy() - truth.q_optimal
        weights = truth.visits[:, None] * truth.action_masks
        biases = np.average(errors, axis=0, weights=weights)[PLAYS]
        row(loss, str(seed), *(f"{x:+.3f}" for x in biases), f"{bj_gym.grade(model).regret:.2%}")
        places = np.arange(len(PLAYS)) + 0.3 * place + 0.06 * seed - 0.21
        axes.plot(places, biases, "o", color=f"C{place}", label=None if seed else f"{loss} loss")
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_xticks(range(len(PLAYS)), [play.name.lower() for play in PLAYS])
    axes.legend(frameon=False)
    figure.savefig(DOCS / "huber.png", dpi=90)


def log_probs(net: nn.Module, observations: Any) -> Tensor:
    obs = torch.as_tensor(observations)
    logits: Tensor = net(obs).masked_fill(obs[:, LEGAL] == 0, -1e8)
    return logits.log_softmax(dim=1)


def gradient_of(objective: Tensor, net: nn.Module) -> Tensor:
    return nn.utils.parameters_to_vector(torch.autograd.grad(objective, list(net.parameters())))


def reinforce(net: nn.Module, envs: Any) -> Tensor:
    """The policy gradient that one round at each table gives, without a baseline."""
    obs, live, objective = envs.reset()[0], torch.ones(envs.num_envs), torch.zeros(())
    trace = torch.zeros(envs.num_envs)  # the log probability of each round's actions so far
    while live.any():
        policy = log_probs(net, obs)
        actions = policy.exp().multinomial(1)
        obs, rewards, done, _, _ = envs.step(actions[:, 0].numpy())
        trace = trace + policy.gather(1, actions)[:, 0]
        objective = objective + (live * trace * torch.as_tensor(rewards).float()).sum()
        live = live * ~torch.as_tensor(done)
    return gradient_of(objective, net)


def gradient() -> None:
    sizes, env = (64, 256, 1024, 4096, 16_384, 65_536), {"count": None, "shuffle": "round"}
    figure = Picture((9, 3.6))
    panels = dict(zip(("untrained", "good"), figure.subplots(1, 2, sharey=True), strict=True))
    header("policy", "reward", *(f"{size:,}" for size in sizes))
    for (stage, axes), (place, reward) in product(
        panels.items(), enumerate(("payout", "expected"))
    ):
        cosines = []
        for seed in SEEDS:
            net = new_net(48, seed)
            if stage == "good":  # Its logits are the optimal values over a temperature of 0.05.
                fit_to_values(net, env, 1500)
                for weights in list(net.parameters())[-2:]:
                    weights.data /= 0.05
            truth = bj_gym.ground_truth(bj_gym.from_logits(net), None, None, env, False)
            objective = truth.visits[:, None] * truth.q * log_probs(net, truth.observations).exp()
            exact, own = gradient_of(objective.sum(), net), []
            for size in sizes:
                envs = gym.make_vec("CasinoBlackjack-v0", size, reward=reward, **env)  # type: ignore[arg-type]
                envs.reset(seed=seed)
                samples = (reinforce(net, envs) for _ in range(max(2**14 // size, 4)))
                own.append(fmean(float(torch.cosine_similarity(x, exact, 0)) for x in samples))
            cosines.append(own)
            axes.plot(sizes, own, ".-", color=f"C{place}", label=None if seed else reward)
        row(stage, reward, *(f"{each:.2f}" for each in np.mean(cosines, axis=0)))
        axes.set(title=f"{stage} policy", xscale="log", xlabel="rounds in a batch")
        axes.spines[["top", "right"]].set_visible(False)
    panels["untrained"].set_ylabel("cosine with the true gradient")
    panels["untrained"].legend(title="reward", frameon=False)
    figure.savefig(DOCS / "gradient.png", dpi=90)


def fit_to_values(net: nn.Module, env: dict[str, Any], steps: int) -> None:
    """Regress the optimal values of legal actions, on rows drawn by their visits."""
    truth = bj_gym.ground_truth("composition", env_kwargs=env)
    obs, masks = torch.tensor(truth.observations), torch.tensor(truth.action_masks)
    targets = torch.tensor(truth.q_optimal).float()
    shares = torch.tensor(truth.visits.cumsum() / truth.visits.sum())
    optimizer = torch.optim.Adam(net.parameters())
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.006 * (1 - step / steps)
        rows = torch.searchsorted(shares, torch.rand(2048)).clip(max=len(obs) - 1)
        optimizer.zero_grad()
        ((net(obs[rows]) - targets[rows])[masks[rows]] ** 2).mean().backward()
        optimizer.step()


def fit() -> None:
    lengths = 500, 1500, 5000, 15_000
    figure, axes = new_axes("gradient steps on the true values", "regret, % of a bet")
    header("seed", *(f"{steps:,} steps" for steps in lengths))
    for seed in SEEDS:
        regrets = []
        for steps in lengths:
            fit_to_values(net := new_net(51, seed), {}, steps)
            regrets.append(100 * bj_gym.grade(bj_gym.from_logits(net), "play").regret)
        row(str(seed), *(f"{regret:.4f}%" for regret in regrets))
        axes.plot(lengths, regrets, ".-", color="C0", label=None if seed else "fitted, each seed")
    published = [x for x in bj_gym.baselines() if (x.task, x.learner) == ("play", "dqn")]
    for place, power in enumerate((6, 7, 8), 1):
        regret = fmean(100 * x.score for x in published if x.budget == 10**power)
        axes.axhline(regret, color=f"C{place}", linestyle="--", label=f"DQN, 1e{power} env steps")
    axes.set(xscale="log", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(DOCS / "fitted.png", dpi=90)


def waiting() -> None:
    """How much the first split hand's second card moves the exact value of the hand that waits."""
    header("decks", "root mean square", "largest")
    for decks in (1, 6):
        rules, shoe = {"decks": decks, "max_hands": 2}, np.array(full_shoe(decks))
        solutions = [bj_gym.solve(rules, shoe - card) for card in np.eye(10, dtype=int)]
        shifts, weights = [], []
        for pair, up in product(range(2, 11), range(1, 11)):  # Split aces have no step.
            cards = f"{value_name(pair)} {value_name(pair)}", value_name(up)
            values = bj_gym.solve(rules).values(*cards)
            if max(values.values()) == values[Action.SPLIT]:
                left = shoe - np.bincount([pair - 1, pair - 1, up - 1], minlength=10)
                for solution, copies in zip(solutions, left, strict=True):
                    after = solution.values(*cards)[Action.SPLIT] if copies else 0
                    shifts.append((after - values[Action.SPLIT]) / 2 * bool(copies))
                    weights.append(shoe[pair - 1] ** 2 * shoe[up - 1] * copies)
        mean_square = np.average(np.square(shifts), weights=weights)
        row(str(decks), f"{mean_square**0.5:.4f}", f"{np.abs(shifts).max():.4f}")


EXPERIMENTS: dict[str, Callable[[], None]] = {
    x.__name__: x for x in (huber, gradient, fit, waiting)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", nargs="?", choices=EXPERIMENTS)
    chosen = parser.parse_args().experiment
    torch.set_num_threads(1)
    for name in [chosen] if chosen else EXPERIMENTS:
        EXPERIMENTS[name]()
