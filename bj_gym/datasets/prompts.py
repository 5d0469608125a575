"""Every possible prompt, with the exact value of every legal reply, as JSON lines."""

import json

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym.evaluation.exact.action_values import values_of_plays
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.game.actions import PLAYS, STAND, actions_in
from bj_gym.game.cards import ACE, TEN, full_shoe
from bj_gym.observation.prompts import FORMAT, prompt_for, situation_codes
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.game import Game
from bj_gym.solver.hands import EARLY_OFFER
from bj_gym.solver.policies import enumerate_views, evaluate_policy
from bj_gym.solver.solution import game_of
from bj_gym.strategy.naive import RandomPlay

_NOTE = "The values are the solver's. No benchmark entry may learn from them."


def prompt_lines(player: BoundPolicy) -> list[str]:
    """Return a JSON line for each prompt, most frequent first.

    Several hands can share a prompt. A value is their mean, weighted by how often each occurs.
    """
    rules = player.rules
    game = game_of(rules, full_shoe(rules.deck_count))
    decisions = evaluate_policy(game, repeatable(player)).decisions
    frequency = decisions.frequency.copy()
    if rules.peek == "ace":  # The solver omits rounds with a dealer's natural under a ten.
        naturals = decisions.views["unseen"][:, ACE - 1] / decisions.views["unseen"].sum(axis=1)
        is_unchecked = (decisions.views["up"] == TEN) & (decisions.views["legal"] != EARLY_OFFER)
        frequency /= np.where(is_unchecked, 1 - naturals, 1)
    others = _unvisited_views(game, decisions.views)
    views, frequency = join_records([decisions.views, others]), np.pad(frequency, (0, len(others)))
    values, weights = values_of_plays(rules, views), np.where(frequency > 0, frequency, 1)
    views, values, frequency, weights = _with_forced_steps(game, views, values, frequency, weights)
    _, firsts, prompt_ids = np.unique(situation_codes(views), True, True)
    prompt_frequency = np.bincount(prompt_ids, frequency)
    sums = np.stack([np.bincount(prompt_ids, weights * column) for column in values.T], axis=1)
    means = sums / np.bincount(prompt_ids, weights)[:, None]
    lines = []
    for prompt_id in np.argsort(-prompt_frequency, kind="stable"):
        view = views[firsts[prompt_id]]
        by_reply = {
            play.name.lower(): means[prompt_id, play] for play in actions_in(int(view.legal))
        }
        row = {
            "format": FORMAT,
            "prompt": prompt_for(rules, view),
            "frequency": prompt_frequency[prompt_id],
        }
        best = max(by_reply, key=by_reply.__getitem__)
        lines.append(json.dumps(row | {"values": by_reply, "best": best, "note": _NOTE}))
    return lines


def _unvisited_views(game: Game, visited: Array) -> Array:
    """Return a view for each possible prompt not in `visited`, using its shortest hand."""
    queried, random_policy = [], RandomPlay(game.rules)

    def policy_fn(views: Array) -> Array:
        queried.append(copy_records(views))
        return random_policy.decide(views)

    evaluate_policy(game, policy_fn, every_split=True)
    views = join_records(queried)
    views = copy_records(views, np.argsort(views["length"], kind="stable"))
    codes, firsts = np.unique(situation_codes(views), True)
    return copy_records(views, firsts[~np.isin(codes, situation_codes(visited))])


def _with_forced_steps(game: Game, views: Array, *columns: Array) -> tuple[Array, ...]:
    """Append the steps in which a natural, the player's or the dealer's, forces a stand.

    The solver has no decision there, but the env still asks for an action.
    """
    rules, dealt = game.rules, enumerate_views(game, game.hands, np.array(1 << STAND))
    dealer_natural_prob = game.hand_values.natural * np.isin(
        dealt["up"], {"always": (ACE, TEN)}.get(rules.peek, ())
    )
    is_natural = (dealt["total"] == 21) & (game.legal == 1 << STAND)
    prob = (
        game.start
        * np.where(is_natural, 1, dealer_natural_prob)
        * ~((dealt["up"] == ACE) & rules.insurance)
    )
    values = np.zeros((*dealt.shape, PLAYS))
    values[..., STAND] = np.where(
        is_natural,
        rules.blackjack_pays * (1 - game.hand_values.natural),
        -1.0 * (dealt["total"] < 21),
    )
    forced_columns = values[prob > 0], prob[prob > 0], prob[prob > 0]
    return join_records([views, dealt[prob > 0]]), *map(
        np.concatenate, zip(columns, forced_columns, strict=True)
    )
