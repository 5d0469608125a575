"""The true counts at which a policy's plays change, compared with the computed indices."""

from dataclasses import dataclass

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym.charts.cells import SHOWN_ROWS, UP_CARDS, row_name
from bj_gym.game.actions import HIT, INSURANCE, STAND, Action
from bj_gym.game.cards import ACE, DECK, full_shoe, value_name
from bj_gym.game.counting import HI_LO, MIN_SPREAD, CountSystem
from bj_gym.game.rules import Rules
from bj_gym.game.situations import LEGAL_SETS
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.policies import enumerate_views
from bj_gym.solver.solution import game_of
from bj_gym.strategy.chart import every_hand
from bj_gym.strategy.counter import count_strategy
from bj_gym.strategy.indices import threshold, typical_shoe

_MAX_COUNT, _COMMON_COUNTS, _MAX_INDICES = 10, range(-3, 6), 24


@dataclass(frozen=True)
class LearnedIndex:
    """One play's computed index (`generated`) and the policy's own index for it (`learned`)."""

    hand: str
    up: str
    play: str
    generated: int
    learned: int | None  # None if the policy does not switch to the play as the count rises


def learned_indices(player: BoundPolicy) -> tuple[LearnedIndex, ...]:
    """For the most common index plays, find the true count at which the policy starts each.

    The policy is queried on a typical shoe for each true count.
    """
    rules, system = player.rules, (player.count or HI_LO).balanced()
    if system.spread < MIN_SPREAD:
        return ()
    game = game_of(rules, full_shoe(rules.deck_count))
    situation_ids, prob = every_hand(game)
    short = (game.hands.length <= 3) & (game.hands.total < 21)
    views = enumerate_views(game, game.hands, game.legal)[short].ravel()
    weights = prob[short].ravel()
    cells = situation_ids[short].ravel() // LEGAL_SETS
    offers = views[(views["up"] == ACE) & (views["length"] == 2)]
    offers["legal"] = 1 << STAND | 1 << INSURANCE
    shoes = [
        rounded_shoe(rules, system, count + 0.5) for count in range(-_MAX_COUNT, _MAX_COUNT + 1)
    ]
    plays, insures = (
        np.stack([_probs_for_shoe(player, v, shoe) for shoe in shoes]) for v in (views, offers)
    )
    cell_of = {
        (row_name(r), value_name(up)): r * 10 + up - 1 for r in SHOWN_ROWS for up in UP_CARDS
    }
    ranked = []
    for index in count_strategy(rules, system).indices:
        is_fallback = "," in index.hand and index.play in ("stand", "double")
        if is_fallback or not index.above or index.count not in _COMMON_COUNTS:
            continue
        play = Action[index.play.upper()]
        if play == INSURANCE:
            frequency, is_played = 1.0, insures[..., INSURANCE].mean(axis=1) > 0.5
        else:
            in_cell = (cells == cell_of[index.hand, index.up]) & (views["legal"] >> play & 1 == 1)
            play_weights = np.einsum("chp,h->cp", plays[:, in_cell], weights[in_cell])
            alternatives = (
                play_weights[:, HIT]
                if play == STAND
                else play_weights.sum(axis=1) - play_weights[:, play]
            )
            frequency, is_played = weights[in_cell].sum(), play_weights[:, play] > alternatives
        count, above = threshold(is_played) or (None, False)
        ranked.append(
            (
                -frequency,
                LearnedIndex(
                    index.hand, index.up, index.play, index.count, count if above else None
                ),
            )
        )
    return tuple(index for _, index in sorted(ranked, key=lambda pair: pair[0])[:_MAX_INDICES])


def rounded_shoe(rules: Rules, system: CountSystem, true_count: float) -> Array:
    """Return a typical shoe in whole cards, rounded in order of tag to preserve the count."""
    order = np.argsort(system.tags, kind="stable")
    shoe = np.empty(10)
    shoe[order] = np.diff(
        np.rint(typical_shoe(rules, system, true_count)[order].cumsum()), prepend=0
    )
    return shoe


def _probs_for_shoe(player: BoundPolicy, views: Array, shoe: Array) -> Array:
    views["unseen"], views["dealt"] = shoe, player.rules.deck_count * DECK - shoe.sum() + 2
    return player.probs(views)
