"""A memoryless policy's exact values in a session."""

from functools import partial

import numpy as np

from bj_gym._compiled.records import Array, copy_records, new_records
from bj_gym.evaluation.exact.before_peek import insure, play_probs
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.game.actions import DOUBLE, PLAYS
from bj_gym.game.cards import ACE, TEN, full_shoe
from bj_gym.game.view import View
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.outcomes import HandBatch, round_tree
from bj_gym.solver.sessions import BetStates, Session


class SessionValues:
    """Evaluates a policy in a session, by backward induction over the rounds left."""

    def __init__(self, player: BoundPolicy, session: Session) -> None:
        self._player, self._session, self._policy_fn = player, session, repeatable(player)
        self._tree = round_tree(session.rules, player.table is None)
        session.check_size(self._tree)

    def value(self) -> float:
        """Return the session's value with the policy's own bets and plays."""
        return float(
            self._session.backward_induction(self._at_policy_bets)[-1, self._session.start]
        )

    def with_best_bets(self) -> float:
        """Return the session's value with the policy's plays and the optimal bets for them."""
        session = self._session

        def at_best_bets(rounds_left: int, next_values: Array) -> Array:
            return np.asarray(
                session.by_bet(self._values(session.stakes, rounds_left, next_values)).max(axis=1)
            )

        return float(session.backward_induction(at_best_bets)[-1, session.start])

    def _at_policy_bets(self, rounds_left: int, next_values: Array) -> Array:
        session = self._session
        live = np.flatnonzero(session.is_live)
        views = new_records(View, len(live))
        views["bankroll"], views["rounds_left"] = session.money[live], rounds_left
        views["unseen"] = full_shoe(session.rules.deck_count)
        views["dealt"] = 0 if session.rules.infinite else session.rules.burn_cards
        can_pay = session.bets <= views["bankroll"][:, None]
        views["legal"] = can_pay @ (1 << PLAYS + np.arange(len(session.bets)))
        probs = np.zeros((len(session.money), len(session.bets)))
        probs[live] = self._player.probs(views)[:, PLAYS:]
        money, bet = np.nonzero(probs)
        values = self._values(
            BetStates(money, bet, np.zeros(len(bet), bool)), rounds_left, next_values
        )
        return np.bincount(money, probs[money, bet] * values, len(session.money))

    def _values(self, stakes: BetStates, rounds_left: int, next_values: Array) -> Array:
        work = partial(self._round_values, rounds_left=rounds_left, next_values=next_values)
        return self._session.in_parts(stakes, self._tree, work)

    def _round_values(self, uninsured: BetStates, rounds_left: int, next_values: Array) -> Array:
        session, tree, count = self._session, self._tree, len(uninsured.bet)
        kinds = 2 if session.rules.insurance else 1
        insured = np.arange(kinds * count) >= count
        stakes = BetStates(np.tile(uninsured.money, kinds), np.tile(uninsured.bet, kinds), insured)

        def with_money(spots: HandBatch, views: Array) -> Array:
            views["bet"], views["rounds_left"] = session.bets[stakes.bet][spots.state], rounds_left
            views["bankroll"] = session.money[stakes.money][spots.state]
            views["insured"] = stakes.insured[spots.state]
            return views

        def insurance_probs(spots: HandBatch, views: Array) -> Array:
            allowed = session.can_add(stakes, 0.5)[spots.state] | tree.is_natural[spots.hand]
            return np.asarray(self._policy_fn(with_money(spots, views)) * allowed[:, None])

        def spot_probs(spots: HandBatch) -> Array:
            views = with_money(spots, tree.views(spots))
            views["legal"][~session.can_add(stakes, 1)[spots.state]] &= ~(1 << DOUBLE)
            offers = copy_records(views)
            if session.rules.peek != "never":
                views["bankroll"] -= views["insured"] * views["bet"] / 2
            return play_probs(session.rules, views, self._policy_fn, offers)

        dealt = insure(tree, tree.openings(count), count, insurance_probs)
        ends, _ = tree.follow(dealt, kinds * count, spot_probs, tree.ends)
        dealt = dealt.only(np.isin(dealt.up + 1, (ACE, TEN)))
        np.add.at(ends, dealt.state, dealt.prob[:, None] * tree.at_peek[dealt.hand, dealt.up])
        return np.asarray(
            (ends * session.utilities(stakes, next_values)).reshape(kinds, count, -1).sum((0, 2))
        )
