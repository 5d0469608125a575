"""`probe`: what a policy does with one hand, and what that costs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.actions import INSURANCE, SURRENDER, Action
from bj_gym.cards import ACE, TEN, Cards
from bj_gym.config import EnvConfig
from bj_gym.engine.legal import ONLY_STAND
from bj_gym.envs.batch import Batch
from bj_gym.evaluation.exact.action_values import by_action, values_at
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.evaluation.results import Result, read_seed, result_fields
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.rules import Rules, RulesSource
from bj_gym.solver.hands import EARLY_OFFER, asks_early
from bj_gym.view import View


@dataclass(frozen=True)
class Probe(Result):
    """What a policy does with one hand. Figures are means over the shoes drawn, in bets.

    Attributes:
        action: its commonest play.
        values: the value of each legal play.
        cost: the best of those values, less that of `action`.
        probs: how often it makes each play.
    """

    action: Action
    values: dict[int, float]
    cost: float
    probs: dict[int, float]

    def __repr__(self) -> str:
        values = ", ".join(
            f"{Action(a).name.lower()} {value:+.4f}" for a, value in self.values.items()
        )
        return (
            f"Probe({self.action.name.lower()}, cost={self.cost:.4f}; {values}{self._and_unread})"
        )


def probe(
    policy: PolicySource,
    hand: Cards,
    up: Cards,
    rules: RulesSource | None = None,
    *,
    true_count: int | None = None,
    shoe: Sequence[int] | None = None,
    depletion: float | None = None,
    insurance: bool = False,
    shoes: int = 500,
    seed: int | None = 0,
    env_kwargs: EnvKwargs = None,
    deterministic: bool = True,
) -> Probe:
    """Ask a memoryless policy what it does with one hand, and what that costs.

    Arguments:
        policy: a built-in's name, a model, a function, a file, or whatever else `load_policy`
            takes.
        hand: the player's cards, such as "9 4 3".
        up: the dealer's up card, such as "T".
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own, or
            else stardust.
        true_count: the floored true count at the decision.
        shoe: in its place, the ten counts of the unseen cards, ace to ten.
        depletion: the share of the shoe that has been dealt; a half if `true_count` is given.
        insurance: True asks whether it insures the hand.
        shoes: how many to draw, where the unseen cards are left open.
        seed: the same seed gives the same result; None draws one.
        env_kwargs: the env arguments that shape the policy's observations, where it does not know
            them itself.
        deterministic: False plays by the policy's chances, and not by its likeliest action.

    Returns:
        A `Probe`: its play, the value of each play, and the cost of its choice.
    """
    player = bind(policy, PolicyOptions(rules, env_kwargs, deterministic=deterministic))
    config = EnvConfig((player.rules,), count=player.config.count)
    is_one = true_count is None and depletion is None and not player.rules.show_burn
    batch = Batch(config, 1 if is_one else as_int("shoes", shoes, 1, 10**5))
    asked = {"hand": hand, "up": up, "true_count": true_count, "shoe": shoe, "depletion": depletion}
    batch.reset(read_seed(seed), [asked | {"peeked": not insurance}] * len(batch.tables))
    if insurance and not batch.views["legal"][0] >> INSURANCE & 1:
        raise InputError(
            "insurance is offered only on two cards against an ace, where the rules have it"
        )
    values, ask = values_at(batch.config, batch.tables, batch.views), repeatable(player)
    probs = ask(batch.views)
    if not insurance and _was_offered_surrender(player.rules, batch.views[0]):
        values, probs = _before_the_peek(batch.views, values, probs, ask)
    values = values.mean(axis=0)
    probs = np.where(np.isnan(values), np.nan, probs.mean(axis=0))
    action = Action(int(np.nanargmax(probs)))
    return Probe(
        action,
        by_action(values),
        float(np.nanmax(values) - values[action]),
        by_action(probs),
        **result_fields(player, alone=True),
    )


def _was_offered_surrender(rules: Rules, view: View) -> bool:
    return bool(asks_early(rules)[view.up - 1] and view.length == 2 and view.legal != ONLY_STAND)


def _before_the_peek(
    views: Array, values: Array, probs: Array, ask: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """The values and chances of each play, with the offer of early surrender taken in."""
    offers, completes = views.copy(), ACE + TEN - views["up"][0]
    offers["legal"] = EARLY_OFFER
    natural = (views["unseen"][:, completes - 1] / views["unseen"].sum(axis=1))[:, None]
    values = values * (1 - natural) - natural * (views["total"][:, None] != 21)
    surrenders = ask(offers)[:, SURRENDER]
    probs = probs * (1 - surrenders[:, None])
    values[:, SURRENDER], probs[:, SURRENDER] = -0.5, surrenders
    return values, probs
