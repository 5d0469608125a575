"""The optimal policy for a session, which depends on the bankroll and the rounds left."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.game.actions import DOUBLE, INSURANCE, PLAYS, STAND
from bj_gym.game.cards import ACE
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.view import as_played
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.observation.recognising import Outline
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.hands import EARLY_OFFER, hand_indices
from bj_gym.solver.outcomes import HandBatch
from bj_gym.solver.sessions import BetStates, Session
from bj_gym.strategy.base import Strategy
from bj_gym.strategy.chart import basic_strategy

_TIE = 1e-12
"""The margin for breaking ties, in favour of the smallest bet and of basic strategy."""


class SessionPlayer(Strategy):
    """The optimal policy for one session.

    It plays in `gym.make("CasinoBlackjackBetting-v0", **player.env_kwargs)`.
    """

    name = "best"

    def __init__(self, session: Session) -> None:
        self.session, self.rules = session, session.rules
        self.bet_places = np.zeros((session.rounds + 1, len(session.money)), np.int8)
        """The index of the optimal bet, by [rounds left, money]."""
        self.values = session.backward_induction(self._record_best_bets)
        self._plays = lru_cache(maxsize=2**24 // session.tree.legal.size)(self._best_plays)

    def _record_best_bets(self, left: int, after: Array) -> Array:
        values = self.session.best_bet_values(after)
        self.bet_places[left] = (values - _TIE * self.session.bets).argmax(axis=1)
        return np.asarray(values.max(axis=1))

    @property
    def bets(self) -> tuple[float, ...]:
        return self.session.config.bets

    @property
    def env_id(self) -> str:
        return self.session.config.env_id

    @property
    def env_kwargs(self) -> dict[str, Any]:
        return self.session.config.all_kwargs

    def bound_to(self, config: EnvConfig, deterministic: bool = True) -> BoundPolicy:
        if config.rules != self.rules:
            raise InputError("this player is optimal only under its own rules; leave rules out")
        return super().bound_to(config)

    def infer_config(self, outline: Outline) -> EnvConfig:
        form = "dict" if outline.form == "dict" else "vector"
        return replace(self.session.config, observation=form)

    def label(self, observations: Observation, encoding: Encoding) -> Array:
        rules, values = self.rules, encoding.decode(observations)
        settles_insurance_first = rules.peek != "never" and rules.surrender != "early"
        is_all_shown = rules.infinite and not rules.charlie and encoding.form != "discrete"
        if not is_all_shown or (rules.insurance and not settles_insurance_first):
            return super().label(observations, encoding)
        views, hands = values.hands, self.session.tree.hands
        keys = np.zeros((31, 2, 11, 4), np.int32)
        keys[hands.total, hands.soft.astype(int), hands.pair, hands.length.clip(max=3)] = hands.key
        lengths = np.rint(values["cards"][:, 0]).astype(int).clip(max=3)
        views["key"] = keys[views["total"], views["soft"].astype(int), views["pair"], lengths]
        views["bet"], views["bankroll"] = values["bet"][:, 0], values["bankroll"][:, 0]
        views["rounds_left"] = np.rint(values["rounds_left"][:, 0])
        return self.decide(views)

    def decide(self, views: Array) -> Array:
        session = self.session
        lefts = views["rounds_left"].clip(1, session.rounds)
        if (
            views["rounds_left"].max(initial=0) > session.rounds
            or np.isinf(views["bankroll"]).any()
        ):
            raise InputError("this player needs its own session; make the env from its env_kwargs")
        # Insurance lost at the peek has already been deducted from the view's bankroll.
        insured = views["insured"] & (views["total"] > 0)
        insured &= (self.rules.peek == "never") | (views["legal"] == EARLY_OFFER)
        money = (
            np.rint(views["bankroll"] / session.unit).astype(int).clip(0, len(session.money) - 1)
        )
        bets = np.abs(views["bet"][:, None] - session.bets).argmin(axis=1)
        actions = PLAYS + self.bet_places[lefts, money].astype(np.int64)
        hands, ups = session.tree.merged[hand_indices(views["key"])], views["up"] - 1
        playing = np.flatnonzero(views["total"] > 0)
        states = np.column_stack([lefts, money, bets, insured])[playing]
        distinct, kinds = np.unique(states, axis=0, return_inverse=True)
        order = np.argsort(kinds.ravel(), kind="stable")
        groups = np.split(playing[order], np.cumsum(np.bincount(kinds.ravel()))[:-1])
        for state, rows in zip(distinct.tolist(), groups, strict=False):
            plays, insures = self._plays(*state)
            offered = views["legal"][rows] >> INSURANCE & 1 == 1
            insurance = np.where(insures[hands[rows]], INSURANCE, STAND)
            actions[rows] = np.where(offered, insurance, plays[hands[rows], ups[rows]])
        return np.asarray(as_played(views["legal"], actions, int(session.bets.argmin())))

    def _best_plays(self, left: int, money: int, bet: int, insured: int) -> tuple[Array, Array]:
        """Return the optimal play by [hand, up - 1], and whether to insure each hand."""
        stakes = BetStates(np.array([money]), np.array([bet]), np.array([insured], bool))
        values = self.session.play_values(stakes, self.values[left - 1])[..., 0]
        plays = (values + _TIE * np.eye(INSURANCE)[self._basic]).argmax(axis=-1).astype(np.int8)
        if insured or not self.rules.insurance:
            return plays, np.zeros(len(plays), bool)
        with_insurance = self.session.insurance_values(stakes, self.values[left - 1])[:, 0]
        return plays, with_insurance > values[:, ACE - 1].max(axis=1) + _TIE

    @cached_property
    def _basic(self) -> Array:
        hand, up = np.indices(self.session.tree.legal.shape).reshape(2, -1)
        views = self.session.tree.views(HandBatch(hand, up, hand, hand))
        return basic_strategy(self.rules).decide(views).reshape(-1, 10)

    def first_plays(self, left: int, money: int) -> tuple[Array, Array]:
        """Return this policy's and basic strategy's play for each deal, at the optimal bet."""
        session, dealt = self.session, self.session.tree.openings(1)
        bet, views = int(self.bet_places[left, money]), session.tree.views(dealt)
        if 2 * session.bets[bet] > session.money[money]:
            views["legal"] &= ~(1 << DOUBLE)
        plays = self._plays(left, money, bet, 0)[0][dealt.hand, dealt.up]
        return plays, basic_strategy(self.rules).decide(views)
