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
from bj_gym.datasets.storage import Contents, check_dataset_id, store
from bj_gym.envs.batch import Batch, Outcome
from bj_gym.evaluation.exact.action_values import values_at
from bj_gym.evaluation.exact.grading import grade_round
from bj_gym.evaluation.results import MIN_SAMPLES, read_seed, unread_note
from bj_gym.evaluation.rollout.episodes import episode_rewards, episode_steps
from bj_gym.evaluation.rollout.lockstep import rounds_per_shoe
from bj_gym.evaluation.sessions import session_grade
from bj_gym.game.env_config import EnvConfig, read_config
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.view import legal_masks
from bj_gym.game.wagers import Bets
from bj_gym.loading.binding import bind, bind_with_bets
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.observation.encoding import row_of_batch
from bj_gym.policy.bound import BoundPolicy, sample_actions
from bj_gym.policy.memory import Memory
from bj_gym.solver.solution import solve

_TABLES, _DEFAULT_EPISODES, _MAX_EPISODES = 256, 1000, 100_000
Episode = dict[str, Any]


@dataclass(frozen=True)
class RecordingConfig:
    """The validated settings of `record`."""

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
    """Record a policy's play as a Minari dataset. This needs the `minari` extra.

    Each step's info has `action_mask` and `action_prob`, the probability with which the action was
    chosen. The dataset is written completely or not at all, and never replaces an existing one.

    Arguments:
        policy: a built-in policy's name, a model, a function, a file, or anything else that
            `load_policy` accepts.
        dataset_id: the dataset's name in Minari, such as "blackjack/mine-v0".
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policy's
            own rules, or those of the casino "stardust" if it has none.
        shoes: the number of shoes to play. The default is enough for about 1,000 episodes. A
            dataset may have up to 100,000 episodes, and each takes at least 20 kB.
        epsilon: the probability of taking a random legal action instead of the policy's action.
        values: if True, add the exact `action_values` to each step's info.
        seed: the random seed. The same seed gives the same result, and None picks one at random.
        env_kwargs: the arguments of the env to record. Unless they say otherwise, an episode is one
            shoe.
        bets: the bet sizes to choose from, if `policy` is the name of a counting system.
        other_players: the number of other players, from 0 to 6. They play basic strategy and act
            before the player being evaluated.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.

    Returns:
        The `MinariDataset`.
    """
    recording = RecordingConfig.read(shoes, seed, values, epsilon)
    options = PolicyOptions(
        rules, env_kwargs, other_players=other_players, bets=bets, deterministic=deterministic
    )
    return record_shoes(
        bind_with_bets(policy, options), options, dataset_id, recording, lambda _: None
    )


def record_shoes(
    player: BoundPolicy,
    options: PolicyOptions,
    dataset_id: str,
    recording: RecordingConfig,
    progress: Callable[[float], object],
) -> Any:
    """Record and store a dataset from a bound policy.

    An episode is one shoe, unless `options` ask for single rounds or the decks are infinite.
    """
    check_dataset_id(dataset_id)
    default_episode = "round" if player.rules.infinite else "shoe"
    episode = player.config.episode if "episode" in (options.env_kwargs or {}) else default_episode
    config = player.config
    if not config.rounds:
        config = read_config(player.env_kwargs | {"episode": episode})
    rng, episodes = np.random.default_rng(recording.seed), []
    shoes = _shoes_to_play(config, recording.shoes)
    for start in range(0, shoes, _TABLES):
        batch = Batch(config, min(_TABLES, shoes - start))
        episodes += _play_shoes(player, batch, recording, rng)
        progress(min(start + _TABLES, shoes) / shoes)
    metadata = _reference_scores(config, rng) | {
        "algorithm_name": player.name,
        "description": f"Shoes from {config.env_id}, by bj-gym {__version__}, "
        f"seed {recording.seed}." + (f" {unread_note(player.replies)}." if player.replies else ""),
        "requirements": [f"bj-gym>={__version__}"],
    }
    return store(Contents(dataset_id, episodes, config.env_id, config.all_kwargs, metadata))


def _shoes_to_play(config: EnvConfig, requested: int | None) -> int:
    episodes_per_shoe = math.ceil(rounds_per_shoe(config)) if config.episode == "round" else 1
    if requested and requested * episodes_per_shoe > _MAX_EPISODES:
        raise InputError(
            f"{requested:,} shoes have about {requested * episodes_per_shoe:,} rounds, "
            f"and a dataset may have {_MAX_EPISODES:,} episodes; "
            "record fewer shoes, or use episode='shoe'"
        )
    return requested or math.ceil(_DEFAULT_EPISODES / episodes_per_shoe)


def _reference_scores(config: EnvConfig, rng: np.random.Generator) -> dict[str, Any]:
    """Return Minari's reference scores: the mean returns of random and of optimal play.

    Both use the smallest bet, and both are exact for one-round episodes. Longer episodes are
    simulated, with basic strategy in place of optimal play. A session that can be solved uses its
    optimal value.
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
        low_variance_config = (
            replace(config, reward="expected") if config.utility == "linear" else config
        )
        if config.utility == "goal":  # The smallest bet may never reach the goal.
            best = replace(best, own_bets=(max(config.bets),))
        low, high = (
            episode_rewards(p, Batch(low_variance_config, 2048), rng).mean() for p in (worst, best)
        )
        if config.rounds:
            high = session_grade(best, config, MIN_SAMPLES).best or high
    return {"ref_min_score": float(low), "ref_max_score": float(high)} if high > low else {}


def _play_shoes(
    player: BoundPolicy, batch: Batch, recording: RecordingConfig, rng: np.random.Generator
) -> list[Episode]:
    """Play one shoe at each table, and return the episodes in table order."""
    tables = np.arange(len(batch.tables))
    by_table: list[list[Episode]] = [[] for _ in tables]
    outcome, live = batch.reset(int(rng.integers(2**63))), np.ones(len(tables), bool)
    while live.any():
        episodes = _play_episodes(player, batch, outcome, live, recording, rng)
        for table, episode in zip(tables[live], episodes, strict=True):
            by_table[table].append(episode)
        live = live & ~batch.tables["spent"] & (batch.config.episode == "round")
        outcome = batch.restart(live)
    return [episode for episodes in by_table for episode in episodes]


def _play_episodes(
    player: BoundPolicy,
    batch: Batch,
    start: Outcome,
    started: Array,
    recording: RecordingConfig,
    rng: np.random.Generator,
) -> list[Episode]:
    """Play and record one episode at each table that `started` marks."""
    observation_steps, infos, steps, lengths = [], [], [], np.zeros(len(started), int)

    def observe(outcome: Outcome) -> None:
        observation_steps.append(outcome.observations)
        infos.append(
            {"action_mask": outcome.info["action_mask"], "action_prob": np.ones(len(started))}
        )
        if recording.with_values:
            infos[-1]["action_values"] = values_at(batch.config, batch.tables, batch.views)

    def choose(
        views: Array, rng: np.random.Generator, memory: Memory | None, table_ids: Array
    ) -> Array:
        policy_probs = player.probs(views, memory, table_ids)
        legal = legal_masks(views["legal"], policy_probs.shape[1])
        probs = policy_probs + recording.epsilon * (
            legal / legal.sum(axis=1, keepdims=True) - policy_probs
        )
        actions = (
            probs.argmax(axis=1) if probs.max(axis=1).min() == 1 else sample_actions(probs, rng)
        )
        infos[-1]["action_prob"][table_ids] = probs[np.arange(len(probs)), actions]
        if not (player.deterministic if memory else player.repeats(views, policy_probs)):
            infos[-1]["action_prob"][table_ids] = np.nan
            warnings.warn(
                f"{player.name} draws its own actions, so action_prob is NaN", stacklevel=1
            )
        return actions

    observe(start)
    for live, outcome in episode_steps(player, batch, rng, started, choose):
        observe(outcome)
        steps.append((outcome.info["action"], outcome.rewards, outcome.done))
        lengths += live
    observations, info = _stacked(observation_steps), _stacked(infos)
    actions, rewards, done = (np.stack(column) for column in zip(*steps, strict=True))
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
