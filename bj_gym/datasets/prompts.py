"""Every prompt that can be asked, with the exact value of every reply, as JSON lines."""

import json

import numpy as np

from bj_gym._compiled.records import Array, copy_records, join_records
from bj_gym.actions import PLAYS, STAND, actions_in
from bj_gym.cards import ACE, TEN, full_shoe
from bj_gym.evaluation.exact.action_values import values_of_plays
from bj_gym.evaluation.exact.repeatable import repeatable
from bj_gym.observation.prompts import FORMAT, prompt_for, situation_codes
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.game import Game
from bj_gym.solver.hands import EARLY_OFFER
from bj_gym.solver.policies import enumerate_views, evaluate_policy
from bj_gym.solver.solution import game_of
from bj_gym.strategy.naive import RandomPlay

_NOTE = "The values are the solver's. No benchmark entry may learn from them."


def prompt_lines(player: BoundPolicy) -> list[str]:
    """Commonest first. A value is a mean over the hands behind the prompt, as they are met."""
    rules = player.rules
    game = game_of(rules, full_shoe(rules.deck_count))
    met = evaluate_policy(game, repeatable(player)).decisions
    frequency = met.frequency.copy()
    if rules.peek == "ace":  # The solver leaves out the rounds that a natural under a ten takes.
        naturals = met.views["unseen"][:, ACE - 1] / met.views["unseen"].sum(axis=1)
        is_unchecked = (met.views["up"] == TEN) & (met.views["legal"] != EARLY_OFFER)
        frequency /= np.where(is_unchecked, 1 - naturals, 1)
    others = _never_met(game, met.views)
    views, frequency = join_records([met.views, others]), np.pad(frequency, (0, len(others)))
    values, weights = values_of_plays(rules, views), np.where(frequency > 0, frequency, 1)
    views, values, frequency, weights = _with_forced_steps(game, views, values, frequency, weights)
    _, firsts, places = np.unique(situation_codes(views), True, True)
    often = np.bincount(places, frequency)
    sums = np.stack([np.bincount(places, weights * column) for column in values.T], axis=1)
    means = sums / np.bincount(places, weights)[:, None]
    lines = []
    for place in np.argsort(-often, kind="stable"):
        view = views[firsts[place]]
        by_reply = {play.name.lower(): means[place, play] for play in actions_in(int(view.legal))}
        row = {"format": FORMAT, "prompt": prompt_for(rules, view), "frequency": often[place]}
        best = max(by_reply, key=by_reply.__getitem__)
        lines.append(json.dumps(row | {"values": by_reply, "best": best, "note": _NOTE}))
    return lines


def _never_met(game: Game, met: Array) -> Array:
    """A hand of the fewest cards for each other prompt that any policy can be asked."""
    asked, anyhow = [], RandomPlay(game.rules)

    def ask(views: Array) -> Array:
        asked.append(copy_records(views))
        return anyhow.decide(views)

    evaluate_policy(game, ask, every_split=True)
    views = join_records(asked)
    views = copy_records(views, np.argsort(views["length"], kind="stable"))
    codes, firsts = np.unique(situation_codes(views), True)
    return copy_records(views, firsts[~np.isin(codes, situation_codes(met))])


def _with_forced_steps(game: Game, views: Array, *columns: Array) -> tuple[Array, ...]:
    """An env also asks where a natural, on either side, has left nothing to do but stand."""
    rules, dealt = game.rules, enumerate_views(game, game.hands, np.array(1 << STAND))
    beaten = game.hand_values.natural * np.isin(
        dealt["up"], {"always": (ACE, TEN)}.get(rules.peek, ())
    )
    is_natural = (dealt["total"] == 21) & (game.legal == 1 << STAND)
    prob = game.start * np.where(is_natural, 1, beaten) * ~((dealt["up"] == ACE) & rules.insurance)
    values = np.zeros((*dealt.shape, PLAYS))
    values[..., STAND] = np.where(
        is_natural,
        rules.blackjack_pays * (1 - game.hand_values.natural),
        -1.0 * (dealt["total"] < 21),
    )
    more = values[prob > 0], prob[prob > 0], prob[prob > 0]
    return join_records([views, dealt[prob > 0]]), *map(
        np.concatenate, zip(columns, more, strict=True)
    )
