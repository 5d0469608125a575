"""`action_values` and `probe`: what each play is worth in a state, and what a policy does there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym._system.threads import cores
from bj_gym.actions import INSURANCE, PLAYS, STAND, SURRENDER, Action
from bj_gym.cards import ACE, TEN, Cards
from bj_gym.config import EnvConfig
from bj_gym.engine.legal import ONLY_STAND
from bj_gym.engine.state import OVER, PLAYING
from bj_gym.envs import errors
from bj_gym.envs.base import HasConfig
from bj_gym.envs.batch import Batch
from bj_gym.envs.single import BlackjackEnv
from bj_gym.envs.textbook import TextbookEnv
from bj_gym.evaluation.grading import repeatable
from bj_gym.evaluation.results import Result, about
from bj_gym.evaluation.simulation import read_seed
from bj_gym.loading.binding import bind
from bj_gym.loading.sources import PolicySource
from bj_gym.loading.terms import EnvKwargs, Terms
from bj_gym.observation.encoding import encoding_of
from bj_gym.rules import Rules, RulesSource
from bj_gym.solver.decision import decision_values
from bj_gym.solver.hands import EARLY_OFFER, all_hands, asks_early, legal_sets, places_of
from bj_gym.strategy.estimates import best_values
from bj_gym.view import View


def action_values(env: Any) -> dict[int, float] | Array:
    """The exact value of each legal action now, for the cards unseen, with best play afterwards.

    Within a split, the values are those of the hand in play alone. Valuing a bet solves the whole
    round, which is far slower than valuing a play.

    Arguments:
        env: one of bj-gym's single or vector envs, after a reset. One whose rewards are not money
            (a `utility` other than "linear") is refused.

    Returns:
        A value in minimum bets for each legal action. For a vector env it is an array, [table,
        action], with NaN where an action is not legal.
    """
    game = env.unwrapped._game if isinstance(env.unwrapped, TextbookEnv) else env.unwrapped
    if not isinstance(game, HasConfig) or not hasattr(game, "tables"):
        raise InputError("action_values needs one of bj-gym's single or vector envs")
    values = values_at(game.config, *game.tables())
    if not isinstance(game, BlackjackEnv):
        return values
    if np.isnan(values).all():
        raise errors.reset_needed()
    return _by_action(values[0])


def values_at(config: EnvConfig, tables: Array, views: Array) -> Array:
    if config.utility != "linear":
        raise InputError(
            f"action values are mean profits, which utility={config.utility!r} does not pay; "
            "ask an env with utility='linear'"
        )
    values = np.full((len(views), encoding_of(config).actions), np.nan)
    for casino, rules in enumerate(config.casinos):
        here = (views["casino"] == casino) & (tables["phase"] != OVER)
        playing, betting = here & (views["total"] > 0), here & (views["total"] == 0)
        if playing.any():
            values[playing, :PLAYS] = (
                values_of_plays(rules, views[playing]) * views["bet"][playing, None]
            )
        if betting.any():
            values[betting, PLAYS:] = np.outer(
                best_values(rules, views["unseen"][betting], cores()), config.bets
            )
    # All can see that the peek has found a natural.
    beaten = (
        (tables["phase"] == PLAYING)
        & tables["checked"]
        & (tables["up"] * tables["hole"] == TEN)
        & (tables["up"] + tables["hole"] == ACE + TEN)
    )
    values[beaten, STAND] = (views["bet"] * -1.0 * (views["total"] != 21))[beaten]
    return np.where(encoding_of(config).masks(views), values, np.nan)


def values_of_plays(rules: Rules, views: Array) -> Array:
    """As `decision_values`, but at the offer of insurance, with the hand's own value added."""
    values, offers = decision_values(rules, views, cores()), views["legal"] >> INSURANCE & 1 == 1
    if offers.any():
        hands = views[offers]
        hands["legal"] = EARLY_OFFER
        before_peek = decision_values(rules, hands, cores())
        may_give_up = (
            legal_sets(all_hands(), rules)[places_of(hands["key"]), ACE - 1] >> SURRENDER & 1
        )
        values[offers] += np.maximum(
            before_peek[:, STAND], np.where(may_give_up, before_peek[:, SURRENDER], -9)
        )[:, None]
    return values


def _by_action(values: Array) -> dict[int, float]:
    legal = np.flatnonzero(~np.isnan(values)).tolist()
    return {Action(a) if a < PLAYS else a: float(values[a]) for a in legal}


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
        return f"Probe({self.action.name.lower()}, cost={self.cost:.4f}; {values})"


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
    player = bind(policy, Terms(rules, env_kwargs, deterministic=deterministic))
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
        _by_action(values),
        float(np.nanmax(values) - values[action]),
        _by_action(probs),
        **about(player, alone=True),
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
