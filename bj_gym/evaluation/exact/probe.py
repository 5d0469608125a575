"""`probe`: a policy's play on one hand, and the cost of that play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.engine.legal import ONLY_STAND
from bj_gym.envs.batch import Batch
from bj_gym.evaluation.exact.action_values import by_action, values_at
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.evaluation.results import Result, read_seed, result_fields
from bj_gym.game.actions import INSURANCE, SURRENDER, Action
from bj_gym.game.cards import ACE, TEN, Cards
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.rules import Rules
from bj_gym.game.view import View
from bj_gym.loading.binding import bind
from bj_gym.loading.options import EnvKwargs, PolicyOptions, playing_alone
from bj_gym.loading.sources import PolicySource
from bj_gym.solver.hands import EARLY_OFFER, offers_early_surrender


@dataclass(frozen=True)
class Probe(Result):
    """A policy's play on one hand. Values are in bets, averaged over the sampled shoes.

    Attributes:
        action: the policy's most frequent play.
        values: the value of each legal play.
        cost: the highest of `values`, minus the value of `action`.
        probs: the probability that the policy makes each play.
    """

    action: Action
    values: dict[int, float]
    cost: float
    probs: dict[int, float]

    def __repr__(self) -> str:
        values = ", ".join(
            f"{Action(a).name.lower()} {value:+.4f}" for a, value in self.values.items()
        )
        return f"Probe({self.action.name.lower()}, cost={self.cost:.4f}; {values}{self._caveats})"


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
    """Find a memoryless policy's play on one hand, and its cost relative to the optimal play.

    Arguments:
        policy: a built-in policy's name, a model, a function, a file, or anything else that
            `load_policy` accepts.
        hand: the player's cards, such as "9 4 3".
        up: the dealer's up card, such as "T".
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policy's
            own rules, or those of the casino "stardust" if it has none.
        true_count: the true count at the decision, rounded down.
        shoe: instead of `true_count`, how many cards of each value are unseen, as ten numbers from
            ace to ten.
        depletion: the fraction of the shoe that has been dealt. The default is 0.5 if `true_count`
            is given.
        insurance: if True, probe the insurance decision instead of the play.
        shoes: the number of shoes to sample if the other arguments do not fix the unseen cards.
        seed: the random seed. The same seed gives the same result, and None picks one at random.
        env_kwargs: the env arguments that define the policy's observations. They are needed only if
            the policy does not record them itself.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.

    Returns:
        A `Probe`, with the policy's play, the value of each legal play, and the cost of the choice.
    """
    options = PolicyOptions(rules, env_kwargs, deterministic=deterministic)
    player = bind(policy, playing_alone(options))
    config = EnvConfig((player.rules,), count=player.config.count)
    is_shoe_fixed = true_count is None and depletion is None and not player.rules.show_burn
    batch = Batch(config, 1 if is_shoe_fixed else as_int("shoes", shoes, 1, 10**5))
    reset_options = {
        "hand": hand,
        "up": up,
        "true_count": true_count,
        "shoe": shoe,
        "depletion": depletion,
    }
    batch.reset(read_seed(seed), [reset_options | {"peeked": not insurance}] * len(batch.tables))
    if insurance and not batch.views["legal"][0] >> INSURANCE & 1:
        raise InputError(
            "insurance is offered only on two cards against an ace, where the rules have it"
        )
    values, policy_fn = values_at(batch.config, batch.tables, batch.views), repeatable(player)
    probs = policy_fn(batch.views)
    if not insurance and _was_offered_surrender(player.rules, batch.views[0]):
        values, probs = _with_early_surrender(batch.views, values, probs, policy_fn)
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
    return bool(
        offers_early_surrender(rules)[view.up - 1] and view.length == 2 and view.legal != ONLY_STAND
    )


def _with_early_surrender(
    views: Array, values: Array, probs: Array, policy_fn: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """Return the plays' values and probabilities before the peek, including early surrender."""
    offers, natural_card = views.copy(), ACE + TEN - views["up"][0]
    offers["legal"] = EARLY_OFFER
    natural_prob = (views["unseen"][:, natural_card - 1] / views["unseen"].sum(axis=1))[:, None]
    values = values * (1 - natural_prob) - natural_prob * (views["total"][:, None] != 21)
    surrenders = policy_fn(offers)[:, SURRENDER]
    probs = probs * (1 - surrenders[:, None])
    values[:, SURRENDER], probs[:, SURRENDER] = -0.5, surrenders
    return values, probs
