"""`grade_session`: what a policy makes of a bankroll in so many rounds, beside the best."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array, copy_records, new_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.actions import DOUBLE, PLAYS
from bj_gym.cards import ACE, TEN, full_shoe
from bj_gym.charts.table import bets_as_offered
from bj_gym.config import BETTING_ARGUMENTS, EnvConfig, read_config
from bj_gym.envs.batch import Batch
from bj_gym.evaluation.grading import UngradableError, repeatable
from bj_gym.evaluation.offers import insure, play_chances
from bj_gym.evaluation.results import FEWEST, Result, about
from bj_gym.evaluation.simulation import read_seed
from bj_gym.loading.binding import bind
from bj_gym.loading.sources import PolicySource, own_env_kwargs, read_source
from bj_gym.loading.terms import Bets, EnvKwargs, Terms
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.memory import Memory
from bj_gym.rules import RulesSource
from bj_gym.solver.outcomes import Spots, round_tree
from bj_gym.solver.sessions import Session, Stakes
from bj_gym.strategy.session_player import SessionPlayer
from bj_gym.view import View
from bj_gym.wagers import DEFAULT_BETS

_TABLES = 8192
_ROUNDS_SIMULATED, _MOST_SESSIONS, _FEWEST_SESSIONS = 4 * 10**6, 200_000, 1000
_LONGEST_SIMULATED = 10**5


@dataclass(frozen=True)
class SessionGrade(Result):
    """A policy's result in a session.

    Attributes:
        value: its mean reward: the chance of the goal, the log growth or the profit.
        stderr: the standard error of that; 0 where it is exact.
        best: the value of the best bets and plays; None where the session cannot be solved.
        regret: `best - value`.
        exact: False if `value` was simulated.
        note: why it was.
        session: the arguments of the session's env.
        best_policy: a policy that reaches `best`.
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
        """The value of the policy's own plays with the best bets for them; None if not exact."""
        return self._with_best_bets() if self._with_best_bets else None

    def __repr__(self) -> str:
        best = "None" if self.best is None else f"{self.best:.6f}"
        how = "exact" if self.exact else f"stderr={self.stderr:.6f}, note={self.note!r}"
        return f"SessionGrade(value={self.value:.6f}, best={best}, {how})"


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
    """Compute what a policy makes of a bankroll in so many rounds, beside the best possible.

    Money is in minimum bets. An argument that is left out is taken from the policy's own env.

    Arguments:
        policy: whatever `load_policy` takes, unless it reads `show_cards`.
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own, or
            else stardust.
        bankroll: the money at the start.
        goal: the money at which the session ends.
        rounds: the most that are played.
        bets: those that may be placed; 1, 2, 4 and 8 if the policy has none.
        utility: "goal" for the chance of the goal, which is the default; "log" for the growth of
            the log of the bankroll; or "linear" for the profit.
        sessions: how many to simulate, where the value is not exact.
        seed: of that simulation.
        env_kwargs: the env arguments that shape the policy's observations, where it does not know
            them itself.
        deterministic: False plays by the policy's chances, and not by its likeliest action.

    Returns:
        A `SessionGrade`: its value, the best value, and the policy that reaches that.
    """
    given = {"bankroll": bankroll, "goal": goal, "rounds": rounds, "bets": bets, "utility": utility}
    terms = Terms(rules, env_kwargs, deterministic=deterministic)
    return session_grade(*bind_in_session(policy, terms, given), sessions, seed)


def bind_in_session(
    policy: PolicySource, terms: Terms, given: Mapping[str, Any]
) -> tuple[BoundPolicy, EnvConfig]:
    """The policy, and the session's config. What is not `given` is the policy's own."""
    name, thing = read_source(policy)
    own = own_env_kwargs(thing) | dict(terms.env_kwargs or {})
    asked = {key: own[key] for key in BETTING_ARGUMENTS if own.get(key) is not None}
    asked |= {key: value for key, value in given.items() if value is not None}
    if not {"bankroll", "rounds"} <= asked.keys():
        raise InputError("a session needs a bankroll and rounds, as in bankroll=20, rounds=10")
    if "goal" not in asked and "utility" not in asked:
        raise InputError("a session needs a goal, or else utility='log' or utility='linear'")
    asked = {"utility": "goal", "bets": DEFAULT_BETS} | asked
    player = bind(thing, replace(terms, assumed=asked, menu=asked["bets"]))
    table = {name: getattr(player.config, name) for name in ("rules", "shuffle", "other_players")}
    return replace(player, name=name or player.name), read_config(asked | table)


def session_grade(
    player: BoundPolicy, config: EnvConfig, sessions: object = None, seed: object = 0
) -> SessionGrade:
    if player.config.show_cards:
        raise InputError(
            f"{player.name} remembers one shoe, and a session goes on through shuffles"
        )
    bets_as_offered(np.array([PLAYS]), player.bets, config.bets)
    note, best_policy, with_best_bets, stderr = _why_unsolved(config), None, None, 0.0
    if not note:
        session = Session(config)
        try:
            graded = _Graded(player, session)
            value, with_best_bets = graded.value(), graded.with_best_bets
        except UngradableError:
            note = "the policy has a memory, or plays at random"
        best_policy = SessionPlayer(session)
    if note:
        value, stderr, count = _simulated(player, config, sessions, read_seed(seed))
        note = f"{count:,} sessions are simulated, since {note}"
    best = float(best_policy.values[-1, best_policy.session.start]) if best_policy else None
    regret = None if best is None else best - value
    figures = value, stderr, best, regret, not note, note, config.all_kwargs
    return SessionGrade(*figures, best_policy, with_best_bets, **about(player))


def _why_unsolved(config: EnvConfig) -> str:
    (rules,) = config.dealt
    if rules.max_hands != 1:
        return "pairs may be split"
    if not rules.infinite and rules.penetration:
        return "the shoe lasts from round to round"
    if not rules.infinite and (config.other_players or (rules.show_burn and rules.burn_cards)):
        return "other cards than the hand's are seen"
    return ""


def _as_offered(player: BoundPolicy, views: Array, offered: tuple[float, ...]) -> Array:
    """[own bet, view]: the place among the env's bets of the one that is then placed.

    As in the env, a bet that cannot be paid is the smallest; but a ramp bets what it can.
    """
    sizes = np.array(offered)
    places = bets_as_offered(PLAYS + np.arange(len(player.bets)), player.bets, offered) - PLAYS
    wanted = sizes[places][:, None]
    most = np.minimum(wanted, views["bankroll"])
    if player.table is None:
        most = np.where(most < wanted, sizes.min(), most)
    return np.asarray(np.where(sizes <= most[..., None], sizes, 0).argmax(axis=-1))


def _own_bets(player: BoundPolicy, views: Array) -> Array:
    """The views of a bet, with the policy's own bets as the legal ones."""
    own = copy_records(views)
    can_ask = (np.array(player.bets) <= views["bankroll"][:, None]) | (player.table is not None)
    own["legal"] = can_ask @ (1 << PLAYS + np.arange(len(player.bets)))
    return own


class _Graded:
    """A memoryless policy's exact values."""

    def __init__(self, player: BoundPolicy, session: Session) -> None:
        self._player, self._session, self._ask = player, session, repeatable(player)
        self._tree = round_tree(session.rules, player.table is None)
        session.check_size(self._tree)

    def value(self) -> float:
        return float(self._session.induct(self._at_own_bets)[-1, self._session.start])

    def with_best_bets(self) -> float:
        session = self._session

        def at_best_bets(left: int, after: Array) -> Array:
            return np.asarray(session.by_bet(self._values(session.stakes, left, after)).max(axis=1))

        return float(session.induct(at_best_bets)[-1, session.start])

    def _at_own_bets(self, left: int, after: Array) -> Array:
        player, session = self._player, self._session
        live = np.flatnonzero(session.is_live)
        views = new_records(View, len(live))
        views["bankroll"], views["rounds_left"] = session.money[live], left
        views["unseen"] = full_shoe(session.rules.deck_count)
        views["dealt"] = 0 if session.rules.infinite else session.rules.burn_cards
        asked = np.ones((len(live), 1))
        if len(player.bets) > 1:
            probs = player.action_probs(_own_bets(player, views))
            asked = probs[:, PLAYS:]
            asked[:, np.argmin(player.bets)] += probs[:, :PLAYS].sum(axis=1)
        chances = np.zeros((len(session.money), len(session.bets)))
        np.add.at(chances, (live, _as_offered(player, views, session.config.bets)), asked.T)
        money, bet = np.nonzero(chances)
        values = self._values(Stakes(money, bet, np.zeros(len(bet), bool)), left, after)
        return np.bincount(money, chances[money, bet] * values, len(session.money))

    def _values(self, stakes: Stakes, left: int, after: Array) -> Array:
        work = partial(self._round_values, left=left, after=after)
        return self._session.in_parts(stakes, self._tree, work)

    def _round_values(self, plain: Stakes, left: int, after: Array) -> Array:
        session, tree, count = self._session, self._tree, len(plain.bet)
        kinds = 2 if session.rules.insurance else 1
        insured = np.arange(kinds * count) >= count
        stakes = Stakes(np.tile(plain.money, kinds), np.tile(plain.bet, kinds), insured)

        def with_money(spots: Spots, views: Array) -> Array:
            views["bet"], views["rounds_left"] = session.bets[stakes.bet][spots.state], left
            views["bankroll"] = session.money[stakes.money][spots.state]
            views["insured"] = stakes.insured[spots.state]
            return views

        def ask_insurance(spots: Spots, views: Array) -> Array:
            allowed = session.can_add(stakes, 0.5)[spots.state] | tree.is_natural[spots.hand]
            return np.asarray(self._ask(with_money(spots, views)) * allowed[:, None])

        def ask_plays(spots: Spots) -> Array:
            views = with_money(spots, tree.views(spots))
            views["legal"][~session.can_add(stakes, 1)[spots.state]] &= ~(1 << DOUBLE)
            offers = copy_records(views)
            if session.rules.peek != "never":
                views["bankroll"] -= views["insured"] * views["bet"] / 2
            return play_chances(session.rules, views, self._ask, offers)

        dealt = insure(tree, tree.openings(count), count, ask_insurance)
        ends, _ = tree.follow(dealt, kinds * count, ask_plays, tree.ends)
        dealt = dealt.only(np.isin(dealt.up + 1, (ACE, TEN)))
        np.add.at(ends, dealt.state, dealt.chance[:, None] * tree.at_peek[dealt.hand, dealt.up])
        return np.asarray(
            (ends * session.utilities(stakes, after)).reshape(kinds, count, -1).sum((0, 2))
        )


def _simulated(
    player: BoundPolicy, config: EnvConfig, sessions: object, seed: int
) -> tuple[float, float, int]:
    """The mean, its standard error, and the number of sessions. Each begins with a fresh shoe."""
    rounds = as_int(
        "the rounds of a session that is simulated", config.rounds, 1, _LONGEST_SIMULATED
    )
    usual = min(max(_ROUNDS_SIMULATED // rounds, _FEWEST_SESSIONS), _MOST_SESSIONS)
    count = usual if sessions is None else as_int("sessions", sessions, FEWEST, 10**8)
    rng = np.random.default_rng(seed)
    sizes = (min(_TABLES, count - first) for first in range(0, count, _TABLES))
    rewards = np.concatenate([episode_rewards(player, Batch(config, size), rng) for size in sizes])
    # Where no session, or every one, has reached the goal, the next still might differ.
    spread = rewards.std(ddof=1) or count**-0.5
    return float(rewards.mean()), float(spread / math.sqrt(count)), count


def episode_rewards(player: BoundPolicy, batch: Batch, rng: np.random.Generator) -> Array:
    """What one episode pays at each table."""
    batch.reset(int(rng.integers(2**63)))
    rewards, live = np.zeros(len(batch.tables)), np.ones(len(batch.tables), bool)
    memory = Memory(len(live)) if player.remembers else None
    while live.any():
        views, actions = copy_records(batch.views, live), np.zeros(live.sum(), np.int64)
        is_bet = views["total"] == 0
        views["legal"][is_bet] = _own_bets(player, copy_records(views, is_bet))["legal"]
        is_asked = ~is_bet | (len(player.bets) > 1 or bool(memory and player.config.bets))
        if memory:
            memory.asked = np.flatnonzero(live)[is_asked]
        if is_asked.any():
            actions[is_asked] = player.choose(copy_records(views, is_asked), rng, memory)
        own = np.where(actions[is_bet] >= PLAYS, actions[is_bet] - PLAYS, np.argmin(player.bets))
        placed = _as_offered(player, copy_records(views, is_bet), batch.config.bets or (1.0,))
        actions[is_bet] = PLAYS + placed[own, np.arange(len(own))]
        outcome = batch.step_some(actions, live)
        rewards, live = rewards + outcome.rewards, live & ~outcome.done
    return rewards
