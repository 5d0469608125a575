"""`ground_truth`: every observation of a round, with its visit frequency and exact values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.tensors import TensorFriendly, as_array
from bj_gym._system.extras import require
from bj_gym.engine.advance import insurance_advance
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.evaluation.results import Result, result_fields
from bj_gym.game.actions import HIT, PLAYS, STAND, Action
from bj_gym.game.cards import ACE
from bj_gym.game.rule_loading import RulesSource, hit_or_stand_rules
from bj_gym.game.rules import read_shoe
from bj_gym.game.view import legal_masks
from bj_gym.loading.binding import bind_in_casinos
from bj_gym.loading.options import EnvKwargs, PolicyOptions, playing_alone, with_task
from bj_gym.loading.sources import PolicySource
from bj_gym.observation.encoding import Observation, encoding_of, observation_hashes
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.solution import game_of
from bj_gym.solver.steps import RoundSteps, Steps

if TYPE_CHECKING:
    from pandas import DataFrame

_NEGLIGIBLE_VISITS = 1e-11
"""Most steps are visited less often than this, and together they move a mean by about 1e-7."""


class ValueErrors(NamedTuple):
    """The error of value estimates, in bets, weighted by visits.

    Attributes:
        bias: the mean of the estimate minus the true value.
        rmse: the root mean squared error.
    """

    bias: float
    rmse: float


@dataclass(frozen=True, eq=False, repr=False)
class GroundTruth(Result):
    """A policy's exact values in one round, with a row for each distinct observation.

    A value is the undiscounted expected return, in bets, from that observation to the end of the
    round. Rows are sorted by visits, most visited first.

    Attributes:
        observations: a batch of observations, in the format of the policy's env. For the textbook
            env its shape is [row, 3], with the total, the up card and the usable ace.
        action_masks: [row, action]: whether the action is legal.
        action_probs: [row, action]: the probability that the policy plays the action. The
            probability of an illegal action is added to that of standing, which the env plays
            instead.
        visits: [row]: the expected number of visits in a round; 0 if the policy never gets there.
        q: [row, action]: the value of taking the action and then following the policy. An illegal
            action has the value of standing.
        v: [row]: the value of the observation under the policy.
        q_optimal: [row, action]: the value of taking the action and then playing optimally.
        is_approximate: [row]: whether the row's values rely on an approximation, as values within a
            split do.
        ev: the expected return of the round, the same as in `grade`.
    """

    observations: Observation
    action_masks: Array
    action_probs: Array
    visits: Array
    q: Array
    v: Array
    q_optimal: Array
    is_approximate: Array
    ev: float
    _hands: Mapping[str, Array] = field(compare=False, metadata={"json": False})

    def __repr__(self) -> str:
        return f"GroundTruth({len(self.v):,} rows, ev={self.ev:.6f}, {self.conditions!r})"

    def error(self, estimates: Any, *, optimal: bool = False) -> ValueErrors:
        """Measure a critic's or a Q-network's estimates against the true values.

        Arguments:
            estimates: an array or tensor of estimates for `observations`, in bets. Shape [row] is
                compared with `v`. Shape [row, action] is compared with `q`, and each row's visits
                are then shared equally among its legal actions.
            optimal: if True, compare with the optimal values instead of the policy's values.

        Returns:
            The `bias` and the `rmse`, weighted by `visits`.
        """
        predicted, true, weights = self.paired_with(estimates, optimal=optimal)
        errors = predicted - true
        mean_square = np.average(errors**2, weights=weights)
        return ValueErrors(float(np.average(errors, weights=weights)), float(np.sqrt(mean_square)))

    def paired_with(self, estimates: Any, *, optimal: bool) -> tuple[Array, Array, Array]:
        """Return the estimates that `error` uses, their true values and weights, as flat arrays."""
        predicted, masks = as_array(estimates), self.action_masks
        rows, actions = masks.shape
        if (
            predicted.shape not in ((rows,), (rows, 1), masks.shape)
            or predicted.dtype.kind not in "fiu"
        ):
            raise InputError(
                f"estimates must be numbers of the shape [{rows}] (one for each of "
                f"truth.observations) or [{rows}, {actions}] (one for each action too); "
                f"these are {predicted.dtype} of the shape {list(predicted.shape)}"
            )
        if predicted.shape == masks.shape:
            true = self.q_optimal if optimal else self.q
            weights = masks * (self.visits / masks.sum(axis=1))[:, None]
        else:
            true = self.q_optimal.max(axis=1) if optimal else self.v
            predicted, weights = predicted.ravel(), self.visits
        is_weighted = weights > 0
        if not np.isfinite(predicted[is_weighted]).all():
            raise InputError("some estimates are not finite, for observations that are visited")
        return (
            predicted[is_weighted].astype(float),
            np.asarray(true[is_weighted]),
            np.asarray(weights[is_weighted]),
        )

    def to_frame(self) -> "DataFrame":
        """Return a pandas DataFrame with each observation's hand, visits and action values."""
        require("pandas", "pandas")
        from pandas import DataFrame

        columns = {**self._hands, "visits": self.visits, "v": self.v}
        for prefix, table in (
            ("prob", self.action_probs),
            ("q", self.q),
            ("q_optimal", self.q_optimal),
        ):
            for action, column in zip(Action, table.T, strict=False):
                is_legal = self.action_masks[:, action]
                columns[f"{prefix}_{action.name.lower()}"] = np.where(is_legal, column, np.nan)
        columns["is_approximate"] = self.is_approximate
        return DataFrame({name: np.asarray(column) for name, column in columns.items()})


def ground_truth(
    policy: PolicySource,
    rules: RulesSource | None = None,
    shoe: Sequence[int] | None = None,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
) -> GroundTruth:
    """Compute the visit frequency and exact values of every observation that a round can produce.

    A critic or a Q-network should converge to these values in the policy's env, with
    `shuffle="round"` and no discount. A policy that has memory or chooses its bets raises an error.

    Arguments:
        policy: a model, a `from_logits` network, a built-in policy's name, or anything else that
            `load_policy` accepts.
        rules: a casino's name, a rules file, a mapping or a `Rules`; or a benchmark task's name or
            env id. The default is the policy's own rules, or those of the casino "stardust" if it
            has none.
        shoe: how many cards of each value the shoe holds before the deal, as ten numbers from ace
            to ten. The default is a full shoe.
        env_kwargs: the env arguments that define the policy's observations, if the policy does not
            record them itself. Include `reward` to get the values under another reward than the one
            it was trained on.
        deterministic: if True, the policy plays its most probable action. If False, it plays by its
            action probabilities, which is the policy whose values a critic estimates.

    Returns:
        A `GroundTruth`, with a row for each distinct observation.
    """
    options = with_task(PolicyOptions(rules, env_kwargs, deterministic=deterministic))
    player, *others = bind_in_casinos(policy, playing_alone(options))
    if others:
        raise InputError("ground_truth is for one casino; name it in rules")
    had_company = any(config.other_players for config in player.source.trained_in[-1:])
    if had_company and "other_players" not in (env_kwargs or {}):
        raise InputError(
            f"{player.name} was trained beside other players, but ground_truth lists the "
            'observations of playing alone; to get those, pass env_kwargs={"other_players": 0}'
        )
    return round_truth(player, shoe, reward={**options.task, **(env_kwargs or {})}.get("reward"))


def round_truth(
    player: BoundPolicy,
    shoe: Sequence[int] | None = None,
    *,
    reward: str | None = None,
    every_row: bool = True,
    with_optimal: bool = True,
) -> GroundTruth:
    """Compute the `GroundTruth` of a bound policy.

    If `every_row` is False, the result lacks the rows that are almost never visited, and has `q`
    only for the plays that the policy makes. If `with_optimal` is False, `q_optimal` is not valid.
    """
    policy_fn, config = repeatable(player), player.config
    if config.bets or player.bets != (1,):
        raise InputError(
            f"{player.name} plays in an env with bets, where a return runs over many rounds; "
            "ground_truth is for one round at a flat bet. Use grade_shoe for a policy that bets"
        )
    rules = hit_or_stand_rules(player.rules) if player.textbook_ace else player.rules
    configs = (*player.source.trained_in, replace(config, reward=reward or config.reward))
    uses_payouts = configs[-1 if reward else 0].reward == "payout"
    game = game_of(rules, read_shoe(shoe, rules))
    advance = insurance_advance(rules) if uses_payouts else None
    steps = RoundSteps(game, policy_fn, advance, every_step=every_row, with_best=with_optimal)
    min_weight = 0 if every_row else _NEGLIGIBLE_VISITS
    rows = _merge_duplicates(
        _concatenate(_merge_duplicates(_rows_of(part, player, min_weight)) for part in steps)
    )
    order = np.argsort(-rows.visits, kind="stable")
    rows = _Rows(*(_take_rows(column, order) for column in rows))

    actions = HIT + 1 if player.textbook_ace else PLAYS
    masks = legal_masks(rows.views["legal"], actions) | bool(player.textbook_ace)
    sees_cards = bool(config.count or config.composition) and not player.textbook_ace
    sees_burn = sees_cards and rules.show_burn and rules.burn_cards > 0 and not rules.infinite
    splits_are_exact = rules.infinite and not uses_payouts
    q, q_optimal = (sums[:, :actions] / rows.weight[:, None] for sums in (rows.q, rows.q_optimal))
    probs = rows.probs[:, :actions] / rows.probs.sum(axis=1, keepdims=True)
    names = {"total": "total", "soft": "soft", "up_card": "up"}
    if not player.textbook_ace:
        names |= {"pair": "pair", "waiting": "waiting"}
    return GroundTruth(
        observations=_observations(rows.views, player),
        action_masks=masks,
        action_probs=probs.view(TensorFriendly),
        visits=rows.visits.view(TensorFriendly),
        q=q.view(TensorFriendly),
        v=(rows.v / rows.weight).view(TensorFriendly),
        q_optimal=q_optimal.view(TensorFriendly),
        is_approximate=(rows.in_split > 0) & (not splits_are_exact)
        | (sees_burn or bool(game.approximation())),
        ev=steps.ev,
        _hands={column: rows.views[name] for column, name in names.items()},
        **result_fields(player, alone=True),
    )


class _Rows(NamedTuple):
    """Steps, or sums of steps. The fields after `weight` are multiplied by it."""

    keys: Array  # a hash of the observation
    views: Array
    visits: Array
    weight: Array
    in_split: Array
    v: Array
    probs: Array
    q: Array
    q_optimal: Array


def _rows_of(steps: Steps, player: BoundPolicy, min_weight: float) -> _Rows:
    indices = np.flatnonzero(steps.weight > min_weight)
    views = copy_records(steps.views.ravel(), indices)
    visits, weight = steps.visits.take(indices), steps.weight.take(indices)
    probs, q, q_optimal = (
        x.reshape(-1, PLAYS).take(indices, 0) for x in (steps.probs, steps.own, steps.best)
    )
    legal = legal_masks(views["legal"], PLAYS)
    q, q_optimal = (np.where(legal, sums, sums[:, [STAND]]) for sums in (q, q_optimal))
    # A forced stand looks like any other textbook state, but the policy is not queried there.
    # It must therefore have almost no weight in that state's action probabilities.
    prob_weight = np.where(views["legal"] == 1 << STAND, 1e-30 if player.textbook_ace else 1, 1)
    v = np.einsum("rp,rp->r", probs, q)
    keys, in_split = observation_hashes(_observations(views, player)), weight * steps.in_split
    return _Rows(
        keys,
        views,
        visits,
        weight,
        in_split,
        v,
        probs * (weight * prob_weight)[:, None],
        q,
        q_optimal,
    )


def _observations(views: Array, player: BoundPolicy) -> Observation:
    if not player.textbook_ace:
        return encoding_of(player.config).encode(views)
    up = np.where(views["up"] == ACE, player.textbook_ace, views["up"])
    return np.column_stack([views["total"], up, views["soft"]]).astype(np.int64)


def _merge_duplicates(rows: _Rows) -> _Rows:
    """Sum the rows that have the same observation."""
    order = np.argsort(rows.keys)
    keys = rows.keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=~keys[:1]))
    sums = (np.add.reduceat(column.take(order, 0), firsts) for column in rows[2:])
    return _Rows(keys[firsts], copy_records(rows.views, order[firsts]), *sums)


def _concatenate(parts: Iterable[_Rows]) -> _Rows:
    keys, views, *others = zip(*parts, strict=True)
    return _Rows(np.concatenate(keys), join_records(views), *map(np.concatenate, others))


def _take_rows(column: Array, rows: Array) -> Array:
    return copy_records(column, rows) if column.dtype.names else column.take(rows, 0)
