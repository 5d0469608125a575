"""Whole shoes of a policy's play, as a Minari dataset."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_float, as_int
from bj_gym._system.version import __version__
from bj_gym.config import EnvConfig, read_config
from bj_gym.datasets.storage import Contents, check_free, store
from bj_gym.envs.batch import Batch, Outcome
from bj_gym.evaluation.exact.action_values import values_at
from bj_gym.evaluation.exact.grading import grade_round
from bj_gym.evaluation.results import MIN_SAMPLES, read_seed, unread_note
from bj_gym.evaluation.rollout.episodes import episode_rewards, episode_steps
from bj_gym.evaluation.rollout.lockstep import rounds_a_shoe
from bj_gym.evaluation.sessions import session_grade
from bj_gym.loading.binding import bind, bind_with_bets
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.observation.encoding import row_of_batch
from bj_gym.policy.bound import BoundPolicy, sample_actions
from bj_gym.policy.memory import Memory
from bj_gym.rules import RulesSource
from bj_gym.solver.solution import solve
from bj_gym.view import legal_masks
from bj_gym.wagers import Bets

_TABLES, _USUAL_EPISODES, _MAX_EPISODES = 256, 1000, 100_000
Episode = dict[str, Any]


@dataclass(frozen=True)
class Recording:
    shoes: int | None
    seed: int
    with_values: bool
    epsilon: float

    @classmethod
    def read(cls, shoes: object, seed: object, values: bool, epsilon: object) -> Self:
        count = None if shoes is None else as_int("shoes", shoes, 1, _MAX_EPISODES)
        return cls(count, read_seed(seed), values, as_float("epsilon", epsilon, 0, 1))


def record(
    policy: PolicySource,
    dataset_id: str,
    rules: RulesSource | None = None,
    *,
    shoes: int | None = None,
    epsilon: float = 0.0,
    values: bool = False,
    seed: int | None = 0,
    env_kwargs: EnvKwargs = None,
    bets: Bets = None,
    other_players: int = 0,
    deterministic: bool = True,
) -> Any:
    """Record a policy's play as a Minari dataset. It needs the `minari` extra.

    Each step's info has `action_mask`, and `action_prob`: the chance with which its action was
    chosen. The dataset is written whole or not at all, and never replaces another.

    Arguments:
        policy: a built-in's name, a model, a function, a file, or whatever else `load_policy`
            takes.
        dataset_id: its name in Minari, such as "blackjack/mine-v0".
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own, or
            else stardust.
        shoes: how many to play; if None, enough for about 1,000 episodes. There may be 100,000
            episodes, of which each takes 20 kB or more.
        epsilon: the chance of a random legal action in place of the policy's.
        values: True adds `action_values` to each step's info.
        seed: the same seed gives the same result; None draws one.
        env_kwargs: the arguments of the env that is recorded. An episode is a shoe unless they say
            otherwise.
        bets: for a counting system that is given by name, the bets that it chooses among.
        other_players: 0 to 6 seats that play basic strategy before this one.
        deterministic: False plays by the policy's chances, and not by its likeliest action.

    Returns:
        The `MinariDataset`.
    """
    how = Recording.read(shoes, seed, values, epsilon)
    options = PolicyOptions(
        rules, env_kwargs, other_players=other_players, bets=bets, deterministic=deterministic
    )
    return record_shoes(bind_with_bets(policy, options), options, dataset_id, how, lambda _: None)


def record_shoes(
    player: BoundPolicy,
    options: PolicyOptions,
    dataset_id: str,
    how: Recording,
    progress: Callable[[float], object],
) -> Any:
    """An episode is a shoe, unless `options` ask for rounds or the decks are infinite."""
    check_free(dataset_id)
    usual = "round" if player.rules.infinite else "shoe"
    episode = player.config.episode if "episode" in (options.env_kwargs or {}) else usual
    config = player.config
    if not config.rounds:
        config = read_config(player.env_kwargs | {"episode": episode})
    rng, episodes = np.random.default_rng(how.seed), []
    shoes = _shoes_to_play(config, how.shoes)
    for start in range(0, shoes, _TABLES):
        batch = Batch(config, min(_TABLES, shoes - start))
        episodes += _play_shoes(player, batch, how, rng)
        progress(min(start + _TABLES, shoes) / shoes)
    about = _reference_scores(config, rng) | {
        "algorithm_name": player.name,
        "description": f"Shoes from {config.env_id}, by bj-gym {__version__}, seed {how.seed}."
        + (f" {unread_note(player.replies)}." if player.replies else ""),
        "requirements": [f"bj-gym>={__version__}"],
    }
    return store(Contents(dataset_id, episodes, config.env_id, config.all_kwargs, about))


def _shoes_to_play(config: EnvConfig, asked: int | None) -> int:
    each = math.ceil(rounds_a_shoe(config)) if config.episode == "round" else 1
    if asked and asked * each > _MAX_EPISODES:
        raise InputError(
            f"{asked:,} shoes have about {asked * each:,} rounds, and a dataset may have "
            f"{_MAX_EPISODES:,} episodes; record fewer, or leave an episode a shoe"
        )
    return asked or math.ceil(_USUAL_EPISODES / each)


def _reference_scores(config: EnvConfig, rng: np.random.Generator) -> dict[str, Any]:
    """The mean return of an episode at the smallest bet: of random play, and of the best.

    For a round both are exact. Longer episodes are simulated with basic strategy as the best, but
    for a session that can be solved.
    """
    options = PolicyOptions(config.rules, config.all_kwargs)
    worst, best = bind("random", options), bind("basic", options)
    is_one_round = config.episode == "round" or (
        config.whole_shoe and not config.dealt[0].penetration
    )
    if is_one_round and not config.bankroll:
        bet = min(config.bets, default=1)
        low, high = bet * grade_round(worst).ev, bet * solve(config.rules).ev
    else:
        steady = replace(config, reward="expected") if config.utility == "linear" else config
        if config.utility == "goal":  # The smallest bet may never get there.
            best = replace(best, own_bets=(max(config.bets),))
        low, high = (episode_rewards(p, Batch(steady, 2048), rng).mean() for p in (worst, best))
        if config.rounds:
            high = session_grade(best, config, MIN_SAMPLES).best or high
    return {"ref_min_score": float(low), "ref_max_score": float(high)} if high > low else {}


def _play_shoes(
    player: BoundPolicy, batch: Batch, how: Recording, rng: np.random.Generator
) -> list[Episode]:
    """One shoe at each table, in the order of the tables."""
    tables = np.arange(len(batch.tables))
    by_table: list[list[Episode]] = [[] for _ in tables]
    outcome, live = batch.reset(int(rng.integers(2**63))), np.ones(len(tables), bool)
    while live.any():
        episodes = _play_episodes(player, batch, outcome, live, how, rng)
        for table, episode in zip(tables[live], episodes, strict=True):
            by_table[table].append(episode)
        live = live & ~batch.tables["spent"] & (batch.config.episode == "round")
        outcome = batch.restart(live)
    return [episode for episodes in by_table for episode in episodes]


def _play_episodes(
    player: BoundPolicy,
    batch: Batch,
    start: Outcome,
    begun: Array,
    how: Recording,
    rng: np.random.Generator,
) -> list[Episode]:
    """An episode at each table that has `begun` one."""
    seen, infos, steps, lengths = [], [], [], np.zeros(len(begun), int)

    def observe(outcome: Outcome) -> None:
        seen.append(outcome.observations)
        infos.append(
            {"action_mask": outcome.info["action_mask"], "action_prob": np.ones(len(begun))}
        )
        if how.with_values:
            infos[-1]["action_values"] = values_at(batch.config, batch.tables, batch.views)

    def choose(views: Array, rng: np.random.Generator, memory: Memory | None, at: Array) -> Array:
        own = player.probs(views, memory, at)
        legal = legal_masks(views["legal"], own.shape[1])
        probs = own + how.epsilon * (legal / legal.sum(axis=1, keepdims=True) - own)
        actions = (
            probs.argmax(axis=1) if probs.max(axis=1).min() == 1 else sample_actions(probs, rng)
        )
        infos[-1]["action_prob"][at] = probs[np.arange(len(probs)), actions]
        if not (player.deterministic if memory else player.repeats(views, own)):
            infos[-1]["action_prob"][at] = np.nan
            warnings.warn(
                f"{player.name} draws its own actions, so action_prob is NaN", stacklevel=1
            )
        return actions

    observe(start)
    for live, outcome in episode_steps(player, batch, rng, begun, choose):
        observe(outcome)
        steps.append((outcome.info["action"], outcome.rewards, outcome.done))
        lengths += live
    observations, info = _stacked(seen), _stacked(infos)
    actions, rewards, done = (np.stack(each) for each in zip(*steps, strict=True))
    return [
        {
            "observations": row_of_batch(observations, np.s_[: length + 1, table]),
            "infos": row_of_batch(info, np.s_[: length + 1, table]),
            "actions": actions[:length, table],
            "rewards": rewards[:length, table],
            "terminations": done[:length, table],
            "truncations": np.zeros(length, bool),
        }
        for table, length in enumerate(lengths)
        if length
    ]


def _stacked(batches: list[Any]) -> Any:
    if isinstance(batches[0], dict):
        return {name: np.stack([batch[name] for batch in batches]) for name in batches[0]}
    return np.stack(batches)
