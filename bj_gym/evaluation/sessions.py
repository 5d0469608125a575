"""`grade_session`: a policy's value in a session with a bankroll, compared with the optimum."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.envs.batch import Batch
from bj_gym.evaluation.exact.repeatable import UngradableError
from bj_gym.evaluation.exact.session_values import SessionValues
from bj_gym.evaluation.results import MIN_SAMPLES, Result, read_seed, result_fields
from bj_gym.evaluation.rollout.episodes import episode_rewards
from bj_gym.game.env_config import BETTING_ARGUMENTS, EnvConfig, read_config
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.wagers import DEFAULT_BETS, Bets
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource, read_source
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.sessions import Session, TooLargeError
from bj_gym.strategy.session_player import SessionPlayer

_TABLES = 8192

_ROUNDS_SIMULATED, _MAX_SESSIONS, _MIN_SESSIONS = 4 * 10**6, 200_000, 1000

_MAX_SIMULATED_LENGTH = 10**5


@dataclass(frozen=True)
class SessionGrade(Result):
    """The result of `grade_session`.

    Attributes:
        value: the policy's expected return. Depending on the utility, this is the probability of
            reaching the goal, the log growth of the bankroll, or the profit.
        stderr: the standard error of `value`, or 0 if `value` is exact.
        best: the value of optimal betting and play, or None if the session cannot be solved.
        regret: `best - value`.
        exact: False if `value` was simulated.
        note: why `value` had to be simulated.
        session: the arguments of the session's env.
        best_policy: an optimal policy, whose value is `best`.
    """

    value: float
    stderr: float
    best: float | None
    regret: float | None
    exact: bool
    note: str
    session: dict[str, Any]
    best_policy: SessionPlayer | None = field(compare=False, metadata={"json": False})
    _with_best_bets: Callable[[], float] | None = field(compare=False, metadata={"json": False})

    @cached_property
    def with_best_bets(self) -> float | None:
        """The value of the policy's plays with optimal bets, or None if the grade is not exact."""
        return self._with_best_bets() if self._with_best_bets else None

    def __repr__(self) -> str:
        best = "None" if self.best is None else f"{self.best:.6f}"
        how = "exact" if self.exact else f"stderr={self.stderr:.6f}, note={self.note!r}"
        return f"SessionGrade(value={self.value:.6f}, best={best}, {how}{self._caveats})"


def grade_session(
    policy: PolicySource,
    rules: RulesSource | None = None,
    *,
    bankroll: float | None = None,
    goal: float | None = None,
    rounds: int | None = None,
    bets: Bets = None,
    utility: str | None = None,
    sessions: int | None = None,
    seed: int | None = 0,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
) -> SessionGrade:
    """Compute a policy's value in a session, and compare it with the optimal value.

    A session is a limited number of rounds played with one bankroll. Amounts are in minimum bets.
    An argument that is omitted is taken from the policy's own env.

    Arguments:
        policy: anything that `load_policy` accepts, except a policy that needs `show_cards`.
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policy's
            own rules, or those of the casino "stardust" if it has none.
        bankroll: the starting bankroll.
        goal: the bankroll at which the session ends in success.
        rounds: the maximum number of rounds.
        bets: the allowed bet sizes. The default is the policy's own, or 1, 2, 4 and 8 if it has
            none.
        utility: the objective. "goal", the default, is the probability of reaching the goal. "log"
            is the growth of the logarithm of the bankroll. "linear" is the profit.
        sessions: the number of sessions to simulate if the value cannot be computed exactly.
        seed: the random seed of that simulation.
        env_kwargs: the env arguments that define the policy's observations. They are needed only if
            the policy does not record them itself.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.

    Returns:
        A `SessionGrade`, with the policy's value, the optimal value and an optimal policy.
    """
    given = {"bankroll": bankroll, "goal": goal, "rounds": rounds, "bets": bets, "utility": utility}
    options = PolicyOptions(rules, env_kwargs, deterministic=deterministic)
    return session_grade(*bind_in_session(policy, options, given), sessions, seed)


def bind_in_session(
    policy: PolicySource, options: PolicyOptions, given: Mapping[str, Any]
) -> tuple[BoundPolicy, EnvConfig]:
    """Return the bound policy and the session's config. `given` overrides the policy's env."""
    source = read_source(policy)
    policy_kwargs = {**source.env_kwargs, **(options.env_kwargs or {})}
    session_kwargs = {
        key: policy_kwargs[key] for key in BETTING_ARGUMENTS if policy_kwargs.get(key) is not None
    }
    session_kwargs |= {key: value for key, value in given.items() if value is not None}
    if not {"bankroll", "rounds"} <= session_kwargs.keys():
        raise InputError("a session needs a bankroll and rounds, as in bankroll=20, rounds=10")
    if "goal" not in session_kwargs and "utility" not in session_kwargs:
        raise InputError("a session needs a goal, or else utility='log' or utility='linear'")
    session_kwargs = {"utility": "goal", "bets": DEFAULT_BETS, "episode": None} | session_kwargs
    player = bind(source, replace(options, task=session_kwargs))
    table = {name: getattr(player.config, name) for name in ("rules", "shuffle", "other_players")}
    return player, read_config(session_kwargs | table)


def session_grade(
    player: BoundPolicy, config: EnvConfig, sessions: object = None, seed: object = 0
) -> SessionGrade:
    if player.config.show_cards:
        raise InputError(
            f"{player.name} observes the cards of one shoe (show_cards), but a session continues "
            "across shuffles; use grade_shoe"
        )
    player = replace(player, env_bets=config.bets)
    player.check_never_sits_out()
    note, best_policy, with_best_bets, stderr = _why_unsolvable(config), None, None, 0.0
    if not note:
        try:
            best_policy = SessionPlayer(Session(config))
            graded = SessionValues(player, best_policy.session)
            value, with_best_bets = graded.value(), graded.with_best_bets
        except TooLargeError as error:
            note = str(error)
        except UngradableError:
            note = "the policy has a memory, or plays at random"
    if note:
        value, stderr, count = _simulate_sessions(player, config, sessions, read_seed(seed))
        note = f"{count:,} sessions are simulated, since {note}"
    best = float(best_policy.values[-1, best_policy.session.start]) if best_policy else None
    return SessionGrade(
        value=value,
        stderr=stderr,
        best=best,
        regret=None if best is None else best - value,
        exact=not note,
        note=note,
        session=config.all_kwargs,
        best_policy=best_policy,
        _with_best_bets=with_best_bets,
        **result_fields(player),
    )


def _why_unsolvable(config: EnvConfig) -> str:
    """Return the reason why the solver cannot handle this session, or "" if it can."""
    (rules,) = config.dealt
    if rules.max_hands != 1:
        return "the rules allow splitting"
    if not rules.infinite and rules.penetration:
        return "the shoe is not shuffled after every round"
    if not rules.infinite and (config.other_players or (rules.show_burn and rules.burn_cards)):
        return "the player sees burned cards or other players' cards"
    return ""


def _simulate_sessions(
    player: BoundPolicy, config: EnvConfig, sessions: object, seed: int
) -> tuple[float, float, int]:
    """Return the mean return, its standard error and the number of sessions simulated.

    Each session begins with a full shoe.
    """
    rounds = as_int(
        "the rounds of a session that is simulated", config.rounds, 1, _MAX_SIMULATED_LENGTH
    )
    default_count = min(max(_ROUNDS_SIMULATED // rounds, _MIN_SESSIONS), _MAX_SESSIONS)
    count = default_count if sessions is None else as_int("sessions", sessions, MIN_SAMPLES, 10**8)
    rng = np.random.default_rng(seed)
    sizes = (min(_TABLES, count - first) for first in range(0, count, _TABLES))
    rewards = np.concatenate([episode_rewards(player, Batch(config, size), rng) for size in sizes])
    # If all returns are equal, a later session might still differ, so the error must not be 0.
    std = rewards.std(ddof=1) or count**-0.5
    return float(rewards.mean()), float(std / math.sqrt(count)), count
