"""Plays a net in the env, and compares the visits and returns of its steps with `ground_truth`."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import nn

TABLES, COMMON = 2**15, 200
LEGAL, WAITING = slice(30, 36), 37


class Found(NamedTuple):
    scores: dict  # for each kind of figure: its errors over their standard errors, in common rows
    unknown_steps: int  # whose observation is no row
    errors: np.ndarray  # by row: the mean return less `v`
    stderrs: np.ndarray


def random_net(inputs, seed=0):
    """It splits often, so that the rows within splits are common."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        net = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 6))
    with torch.no_grad():
        net[2].weight *= 4
        net[2].bias[3] += 2
    return net


def played_rows(truth, net, rules, env_kwargs, rounds):
    mix = np.random.default_rng(1).integers(2**63, size=truth.observations.shape[1], dtype="u8")
    keys = truth.observations.view(np.uint32) @ mix
    order, rng = np.argsort(keys), np.random.default_rng(0)
    envs = gym.make_vec("CasinoBlackjack-v0", TABLES, rules=rules, shuffle="round", **env_kwargs)
    sums, unknown = np.zeros((3, len(keys) * 6)), 0
    batches = -(-rounds // TABLES)
    for batch in range(batches):
        obs, live, log = envs.reset(seed=batch)[0], np.arange(TABLES), []
        while len(live):
            own, actions = obs[live], np.zeros(TABLES, int)
            logits = np.where(own[:, LEGAL], net(torch.tensor(own)).detach().numpy(), -np.inf)
            actions[live] = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
            key = own.view(np.uint32) @ mix
            rows = order[np.searchsorted(keys, key, sorter=order).clip(max=len(keys) - 1)]
            obs, rewards, done, _, _ = envs.step(actions)
            log.append((live, rows * 6 + actions[live], keys[rows] == key, rewards[live]))
            live = live[~done[live]]
        returns = np.zeros(TABLES)
        for live, cells, is_known, rewards in reversed(log):
            returns[live] += rewards
            unknown += int((~is_known).sum())
            for power in range(3):
                np.add.at(sums[power], cells[is_known], returns[live][is_known] ** power)
    sums, rounds = sums.reshape(3, -1, 6), batches * TABLES

    def errors(times, total, squares, true):
        mean = total / times.clip(min=1)
        variance = (squares / times.clip(min=1) - mean**2).clip(min=0)
        # A rare result may not have come up, so no error is taken to be below a few such results.
        return mean - true, np.sqrt((variance + 4 / times.clip(min=1)) / times.clip(min=1))

    times, expected = sums[0].sum(axis=1), np.asarray(truth.visits) * rounds
    common, is_common_action = expected > COMMON, sums[0] > COMMON
    v_errors, v_stderrs = errors(*sums.sum(axis=2), np.asarray(truth.v))
    v_scores, q_scores = v_errors / v_stderrs, np.divide(*errors(*sums, np.asarray(truth.q)))
    scores = {
        "visits": (times - expected)[common] / expected[common] ** 0.5,
        "values": v_scores[common],
        "action values": q_scores[is_common_action],
        "values in splits": v_scores[common & (truth.observations[:, WAITING] > 0)],
        "insurance values": q_scores[is_common_action & truth.action_masks[:, 5:]],
    }
    return Found({k: x for k, x in scores.items() if len(x)}, unknown, v_errors, v_stderrs)
