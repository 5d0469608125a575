"""`return_distribution`: the probability distribution of one round's return.

Split hands face the same dealer hand, so their joint distribution, unlike their mean, does not
follow from the single hands. With infinite decks they are independent given the dealer's total.
With a finite shoe they are not, so the deals that may be split are sampled in the engine.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_float, as_int
from bj_gym._system.frames import records_html
from bj_gym.engine.stacking import stack_pairs
from bj_gym.evaluation.exact.before_peek import insure, play_probs
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.evaluation.results import Result, read_seed, result_fields
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.game.actions import INSURANCE, PLAYS, SPLIT, STAND, Action
from bj_gym.game.cards import ACE, DECK, PER_DECK, RANKS, TEN, Cards, full_shoe, parse_cards
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.rules import Rules
from bj_gym.game.view import KEY_STEPS, as_played
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions, playing_alone
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy
from bj_gym.policy.from_views import from_views
from bj_gym.policy.per_hand import read_action
from bj_gym.solver.dealer import NATURAL, removal_of
from bj_gym.solver.hands import VALUES, all_hands, find_hand, hand_indices, offers_early_surrender
from bj_gym.solver.outcomes import (
    LOSES,
    LOSES_TWO,
    PUSHES,
    WINS,
    WINS_TWO,
    HandBatch,
    RoundTree,
    results,
    round_tree,
)
from bj_gym.solver.splits import FIRST_TURN, MAX_SPLIT_HANDS, Turn, same_rank_prob

_TABLES = 8192
_SPLIT_RESULTS = [LOSES_TWO, LOSES, PUSHES, WINS, WINS_TWO]  # -2 to 2
Probs = defaultdict[float, float]


@dataclass(frozen=True, eq=False)
class Distribution(Result):
    """The distribution of one round's return (its profit) at a bet of 1.

    Attributes:
        returns: every possible return, in increasing order.
        probs: the probability of each return.
        stderr: the standard error of each probability, or 0 if it is exact.
        mean_stderr: the standard error of the mean.
        exact: False if part of the distribution was sampled or truncated.
        note: which part was sampled or truncated.
        start: a description of the hand, up card and first play that were given.
    """

    returns: Array
    probs: Array
    stderr: Array
    mean_stderr: float
    exact: bool
    note: str
    start: str

    @property
    def mean(self) -> float:
        """The mean return."""
        return float(self.probs @ self.returns)

    @property
    def variance(self) -> float:
        """The variance of the return."""
        return float(self.probs @ (self.returns - self.mean) ** 2)

    def cvar(self, level: float) -> float:
        """Return the CVaR: the mean return of the worst `level` of rounds, such as 0.05."""
        share = as_float("the level of a CVaR, such as 0.05,", level, 1e-12, 1)
        tail_probs = np.diff(np.minimum(self.probs.cumsum(), share), prepend=0)
        return float(tail_probs @ self.returns / share)

    def __repr__(self) -> str:
        how = "exact" if self.exact else f"sampled, stderr={self.mean_stderr:.6f}"
        figures = f"mean={self.mean:.6f}, variance={self.variance:.4f}"
        return f"Distribution({figures}, {how}{self._caveats})"

    def _repr_html_(self) -> str:
        columns = zip(self.returns, self.probs, self.stderr, strict=True)
        rows = [
            {"return": profit, "probability": prob, "stderr": error}
            for profit, prob, error in columns
        ]
        return records_html(rows, f"{self.policy}, {self.start}: {self!r}")


class StartConditions(NamedTuple):
    """The user's conditions on how the round starts, not yet validated."""

    hand: Cards | None = None
    up: Cards | None = None
    action: object = None


def return_distribution(
    policy: PolicySource,
    rules: RulesSource | None = None,
    *,
    hand: Cards | None = None,
    up: Cards | None = None,
    action: Action | str | None = None,
    samples: int = 400_000,
    seed: int | None = 0,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
) -> Distribution:
    """Compute the distribution of one round's return, from a full shoe and at a bet of 1.

    Arguments:
        policy: a memoryless policy, in any form that `load_policy` accepts.
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policy's
            own rules, or those of the casino "stardust" if it has none.
        hand: the player's cards, such as "8 8", or None for a random hand. If a hand is given, the
            round starts after insurance has been declined and after any peek by the dealer.
        up: the dealer's up card, or None for a random card.
        action: a first play to force on `hand`. By default the policy chooses.
        samples: the number of deals to sample for hands that the policy may split. Splits from a
            finite shoe are not solved exactly.
        seed: the random seed of those samples.
        env_kwargs: the env arguments that define the policy's observations. They are needed only if
            the policy does not record them itself.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.

    Returns:
        A `Distribution`, with its mean, variance and CVaR.
    """
    options = PolicyOptions(rules, env_kwargs, deterministic=deterministic)
    player = bind(policy, playing_alone(options))
    return distribution_of(player, StartConditions(hand, up, action), samples, seed)


def distribution_of(
    player: BoundPolicy, given: StartConditions, samples: object, seed: object
) -> Distribution:
    tree, count = round_tree(player.rules, True), as_int("samples", samples, 1000, 10**9)
    dealt, policy_fn = _start(tree, given, repeatable(player))
    # A given hand starts after the dealer's peek, unless early surrender is offered first.
    has_peeked = _peeks_first(player.rules) & (given.hand is not None)
    probs, split = _exact_part(tree, dealt, policy_fn, has_peeked)
    sampled: Probs = defaultdict(float)
    note = ""
    if len(split.hand) and tree.rules.infinite:
        _add_splits(probs, tree, split, policy_fn)
        if not 0 < tree.rules.max_hands <= MAX_SPLIT_HANDS:
            note = f"resplits are computed only up to {MAX_SPLIT_HANDS} hands"
    elif len(split.hand):
        may_split = np.isin(dealt.hand * 10 + dealt.up, split.hand * 10 + split.up)
        probs, _ = _exact_part(tree, dealt.only(~may_split), policy_fn, has_peeked)
        rng = np.random.default_rng(read_seed(seed))
        sampled = _sampled_part(tree, dealt.only(may_split), policy_fn, has_peeked, count, rng)
        note = f"the deals that the policy may split are sampled, {count:,} times"
    returns = np.array(sorted({*(r for r in probs if probs[r] > 1e-15), *sampled}))
    exact, drawn = (np.array([part[r] for r in returns]) for part in (probs, sampled))
    total, share = exact.sum() + drawn.sum(), drawn.sum()
    # A return that was never sampled gets the standard error of one that was sampled once.
    errors = np.sqrt(np.maximum(drawn, share / count) * (share - drawn) / count)
    sampled_variance = share * (drawn @ returns**2) - (drawn @ returns) ** 2
    return Distribution(
        returns,
        (exact + drawn) / total,
        errors / total,
        math.sqrt(max(float(sampled_variance), 0) / count) / total,
        not note,
        note,
        _describe_start(given),
        **result_fields(player, alone=True),
    )


def _describe_start(given: StartConditions) -> str:
    hand, up = (
        None if cards is None else " ".join(RANKS[card.rank] for card in parse_cards(cards))
        for cards in given[:2]
    )
    play = "" if given.action is None else f", {read_action(given.action).name.lower()}"
    return f"{hand or 'any hand'} v {up or 'any card'}{play}" if hand or up else "a round"


def _peeks_first(rules: Rules) -> Array:
    """Return whether the dealer peeks before the first play, indexed by up card - 1."""
    peeked_cards = {"always": (ACE, TEN), "ace": (ACE,), "never": ()}[rules.peek]
    return np.asarray(np.isin(VALUES, peeked_cards) & ~offers_early_surrender(rules))


def _start(
    tree: RoundTree, given: StartConditions, policy_fn: Callable[[Array], Array]
) -> tuple[HandBatch, Callable[[Array], Array]]:
    """Return the deals that match `given`, and the policy with any first play forced on it."""
    rules, dealt = tree.rules, tree.openings(1)
    if given.hand is not None:
        place, _ = find_hand(given.hand, "2", rules)
        left = np.array(full_shoe(rules.deck_count)) - removal_of(rules) * all_hands().counts[place]
        if left.min() < 0:
            raise InputError(f"with decks={rules.decks}, the shoe does not hold that hand")
        dealt = HandBatch(np.full(10, tree.merged[place]), VALUES - 1, np.zeros(10, int), left)
    if given.up is not None:
        dealt = dealt.only(dealt.up == find_hand("2 2", given.up, rules)[1] - 1)
    dealt = dealt.only(dealt.prob > 0)
    if not len(dealt.hand):
        raise InputError(f"with decks={rules.decks}, the shoe does not hold those cards")
    if given.hand is None:
        if given.action is not None:
            raise InputError("a first play needs a hand, as in hand='8 8', action='split'")
        return dealt, policy_fn
    play = None if given.action is None else read_action(given.action)
    if play is not None and not (tree.legal[dealt.hand, dealt.up] >> play & 1).all():
        raise InputError(f"these rules do not allow {play.name.lower()} as that hand's first play")
    length = tree.hands.length[dealt.hand[0]]

    def with_first_play(views: Array) -> Array:
        probs, legal = policy_fn(views), views["legal"]
        if play is not None:
            is_first = (views["length"] == length) & (views["held"] == 1)
            probs[is_first] = np.eye(PLAYS)[as_played(legal[is_first], play, 0)]
        probs[legal >> INSURANCE & 1 == 1] = np.eye(PLAYS)[STAND]
        return probs

    return dealt, with_first_play


def _exact_part(
    tree: RoundTree, dealt: HandBatch, policy_fn: Callable[[Array], Array], has_peeked: Array
) -> tuple[Probs, HandBatch]:
    """Return the distribution over unsplit rounds, and the spots at which the policy splits.

    A spot's state is 1 if the player has insured, and 0 otherwise.
    """
    probs: Probs = defaultdict(float)
    dealt = insure(tree, dealt, 1, lambda spots, views: policy_fn(views))
    ends, split = tree.follow(
        dealt, 2, lambda spots: play_probs(tree.rules, tree.views(spots), policy_fn), tree.ends
    )
    before = dealt.only(~has_peeked[dealt.up])
    np.add.at(ends, before.state, before.prob[:, None] * tree.at_peek[before.hand, before.up])
    for insured, row in enumerate(ends):
        for result, prob in zip(results(tree.rules, bool(insured)), row, strict=True):
            probs[round(result, 9)] += prob
    return probs, split


def _add_splits(
    probs: Probs, tree: RoundTree, split: HandBatch, policy_fn: Callable[[Array], Array]
) -> None:
    """Add the returns of the split rounds to `probs`. Valid only with infinite decks."""
    one_hot_outcomes = [
        np.broadcast_to(outcome, tree.dealer.shape) for outcome in np.eye(NATURAL + 2)
    ]
    ends = np.stack(
        [tree.ends_against(d, d[..., NATURAL, None], split=True) for d in one_hot_outcomes], -2
    )
    ends = ends.reshape(*ends.shape[:-1], 2, -1).sum(axis=-2)[..., _SPLIT_RESULTS]
    for value in np.unique(tree.hands.pair[split.hand]).tolist():
        sums = _split_sums(tree, value, policy_fn, ends.reshape(*ends.shape[:3], -1))
        profits = np.arange(sums.shape[-1]) - sums.shape[-1] // 2
        pair_spots = split.only(tree.hands.pair[split.hand] == value)
        for hand, up, insured, prob in zip(*pair_spots, strict=True):
            for outcome, outcome_prob in enumerate(tree.dealer[hand, up]):
                insurance = (1 if outcome == NATURAL else -0.5) if insured else 0
                for profit, profit_prob in zip(profits + insurance, sums[up, outcome], strict=True):
                    probs[float(profit)] += prob * outcome_prob * profit_prob


def _split_sums(
    tree: RoundTree, value: int, policy_fn: Callable[[Array], Array], ends: Array
) -> Array:
    """Return the distribution of a split's total profit, [up - 1, dealer's outcome, profit]."""
    limit = min(tree.rules.max_hands or MAX_SPLIT_HANDS, MAX_SPLIT_HANDS)
    places = hand_indices(KEY_STEPS[value - 1] + KEY_STEPS)
    shares = np.array(PER_DECK) / DECK
    if value == TEN:  # Under some rules, ten-value cards of different ranks are not a pair.
        alike = same_rank_prob(tree.rules, 2)
        places = np.append(places, len(all_hands()) - 1)
        shares = np.append(shares[:-1], shares[-1] * np.array([alike, 1 - alike]))
    ups = np.repeat(np.arange(10), len(places))
    start = HandBatch(np.tile(tree.merged[places], 10), ups, ups, np.tile(shares, 10))

    @cache
    def one_hand(turn: Turn, may_resplit: bool) -> tuple[Array, Array]:
        def plays(spots: HandBatch) -> Array:
            views = tree.split_views(spots, value, turn)
            if not may_resplit:
                views["legal"] &= ~(1 << SPLIT)
            return policy_fn(views)

        result_probs, resplit_spots = tree.follow(start, 10, plays, ends)
        return result_probs.reshape(10, -1, 5), np.bincount(
            resplit_spots.up, resplit_spots.prob, 10
        )

    probs_by_turn: dict[Turn, Array] = defaultdict(
        lambda: np.zeros((10, NATURAL + 2, 4 * limit + 1))
    )
    probs_by_turn[FIRST_TURN][..., 2 * limit] = 1
    for held in range(2, limit + 1):
        for waiting in range(held - 1, -1, -1):
            observed_turn = Turn(held if held == limit else min(held, 4), min(waiting, 3))
            (results_, resplits), before = (
                one_hand(observed_turn, held < limit),
                probs_by_turn[Turn(held, waiting)],
            )
            probs_by_turn[Turn(held + 1, waiting + 1)] += before * resplits[:, None, None]
            for place, profit in enumerate(range(-2, 3)):
                probs_by_turn[Turn(held, waiting - 1)] += (
                    np.roll(before, profit, -1) * results_[..., place, None]
                )
    return np.sum([probs_by_turn[Turn(held, -1)] for held in range(2, limit + 1)], axis=0)  # type: ignore[no-any-return]


def _sampled_part(
    tree: RoundTree,
    pairs: HandBatch,
    policy_fn: Callable[[Array], Array],
    has_peeked: Array,
    count: int,
    rng: np.random.Generator,
) -> Probs:
    """Estimate the returns of these deals by playing them to the end in the engine."""
    config = EnvConfig((tree.rules,), shuffle="round")
    player = replace(from_views(policy_fn, lambda *_: np.zeros(0), "", config), always_samples=True)
    lockstep = Lockstep(player, min(count, _TABLES), int(rng.integers(2**63)), staggered=False)
    max_profit = 2 * min(tree.rules.max_hands or 4, 4)
    probs: Probs = defaultdict(
        float, dict.fromkeys(map(float, range(-max_profit, max_profit + 1)), 0.0)
    )
    for first in range(0, count, len(lockstep.tables)):
        deals = pairs.only(
            rng.choice(len(pairs.up), len(lockstep.tables), p=pairs.prob / pairs.prob.sum())
        )
        stack_pairs(lockstep.tables, tree.hands.pair[deals.hand], deals.up + 1, rng)
        lockstep.open()
        profits = lockstep.play(player).profits
        is_ruled_out = has_peeked[deals.up] & (lockstep.tables["hole"] == ACE + TEN - 1 - deals.up)
        valid_profits = profits[~is_ruled_out & (np.arange(len(profits)) < count - first)]
        for profit, times in zip(
            *np.unique(valid_profits.round(9), return_counts=True), strict=True
        ):
            probs[float(profit)] += pairs.prob.sum() * times / count
    return probs
