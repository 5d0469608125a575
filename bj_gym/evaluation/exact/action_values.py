"""`action_values`: the exact value of each action in an env's current state."""

from typing import Any

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym._system.threads import cores
from bj_gym.engine.state import OVER, PLAYING
from bj_gym.envs import errors
from bj_gym.envs.mixins import HasConfig
from bj_gym.envs.single import BlackjackEnv
from bj_gym.envs.textbook import TextbookEnv
from bj_gym.game.actions import INSURANCE, PLAYS, STAND, SURRENDER, Action
from bj_gym.game.cards import ACE, TEN
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rules import Rules
from bj_gym.observation.encoding import encoding_of
from bj_gym.solver.decision import decision_values
from bj_gym.solver.hands import EARLY_OFFER, all_hands, hand_indices, legal_sets
from bj_gym.strategy.estimates import best_values


def action_values(env: Any) -> dict[int, float] | Array:
    """Compute the exact value of each legal action in an env's current state.

    The values account for the cards still unseen, and assume optimal play afterwards. Within a
    split, they cover only the hand being played. If the dealer's peek has found a natural, they
    reflect that loss. For the values that a network should learn, use `ground_truth`.

    Computing the value of a bet solves the whole round, which is far slower than computing the
    value of a play.

    Arguments:
        env: a bj-gym env, single or vector, that has been reset. Its rewards must be money, so a
            `utility` other than "linear" raises an error.

    Returns:
        A dict from each legal action to its value, in minimum bets. For a vector env, an array of
        shape [table, action], with NaN for illegal actions.
    """
    game = env.unwrapped._game if isinstance(env.unwrapped, TextbookEnv) else env.unwrapped
    if not isinstance(game, HasConfig) or not hasattr(game, "tables"):
        raise InputError("action_values needs one of bj-gym's single or vector envs")
    values = values_at(game.config, *game.tables())
    if not isinstance(game, BlackjackEnv):
        return values
    if np.isnan(values).all():
        raise errors.reset_needed()
    return by_action(values[0])


def values_at(config: EnvConfig, tables: Array, views: Array) -> Array:
    """Return the action values at these tables, [table, action], with NaN where illegal."""
    config.check_hides_no_cards("action values")
    if config.utility != "linear":
        raise InputError(
            f"action values are expected profits, but utility={config.utility!r} rewards "
            "something else; use an env with utility='linear'"
        )
    values = np.full((len(views), encoding_of(config).actions), np.nan)
    for casino, rules in enumerate(config.casinos):
        in_casino = (views["casino"] == casino) & (tables["phase"] != OVER)
        playing, betting = in_casino & (views["total"] > 0), in_casino & (views["total"] == 0)
        if playing.any():
            values[playing, :PLAYS] = (
                values_of_plays(rules, views[playing]) * views["bet"][playing, None]
            )
        if betting.any():
            values[betting, PLAYS:] = np.outer(
                best_values(rules, views["unseen"][betting], cores()), config.bets
            )
    # Once the peek has found a natural, the player knows it, so the values may use it.
    dealer_has_natural = (
        (tables["phase"] == PLAYING)
        & tables["checked"]
        & (tables["up"] * tables["hole"] == TEN)
        & (tables["up"] + tables["hole"] == ACE + TEN)
    )
    values[dealer_has_natural, STAND] = (views["bet"] * -1.0 * (views["total"] != 21))[
        dealer_has_natural
    ]
    return np.where(encoding_of(config).masks(views), values, np.nan)


def values_of_plays(rules: Rules, views: Array) -> Array:
    """Return `decision_values`, adding the value of the hand itself at an insurance offer."""
    values, offers = decision_values(rules, views, cores()), views["legal"] >> INSURANCE & 1 == 1
    if offers.any():
        hands = views[offers]
        hands["legal"] = EARLY_OFFER
        before_peek = decision_values(rules, hands, cores())
        may_surrender = (
            legal_sets(all_hands(), rules)[hand_indices(hands["key"]), ACE - 1] >> SURRENDER & 1
        )
        values[offers] += np.maximum(
            before_peek[:, STAND], np.where(may_surrender, before_peek[:, SURRENDER], -9)
        )[:, None]
    return values


def by_action(values: Array) -> dict[int, float]:
    legal = np.flatnonzero(~np.isnan(values)).tolist()
    return {Action(a) if a < PLAYS else a: float(values[a]) for a in legal}
