"""The prompts that a policy meets, with the exact value of every reply, as JSON lines."""

import json

import numpy as np

from bj_gym.actions import actions_in
from bj_gym.cards import ACE, TEN, full_shoe
from bj_gym.evaluation.exact.action_values import values_of_plays
from bj_gym.evaluation.exact.chances import repeatable
from bj_gym.observation.prompts import prompt_for, situation_codes
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.hands import EARLY_OFFER
from bj_gym.solver.policies import evaluate_policy
from bj_gym.solver.solution import game_of

_NOTE = "The values are the solver's. No benchmark entry may learn from them."


def prompt_lines(player: BoundPolicy) -> list[str]:
    """Commonest first. A value is a mean over the hands behind the prompt, as they are met."""
    rules = player.rules
    met = evaluate_policy(game_of(rules, full_shoe(rules.deck_count)), repeatable(player)).decisions
    views, frequency = met.views, met.frequency.copy()
    if (
        rules.peek == "ace"
    ):  # The solver leaves out the rounds that a natural under a ten will take.
        naturals = views["unseen"][:, ACE - 1] / views["unseen"].sum(axis=1)
        frequency /= np.where(
            (views["up"] == TEN) & (views["legal"] != EARLY_OFFER), 1 - naturals, 1
        )
    _, firsts, places = np.unique(situation_codes(views), True, True)
    often, values = np.bincount(places, frequency), values_of_plays(rules, views)
    means = np.stack([np.bincount(places, frequency * column) for column in values.T], axis=1)
    lines = []
    for place in np.argsort(-often, kind="stable"):
        view = views[firsts[place]]
        plays = actions_in(int(view.legal))
        by_reply = {play.name.lower(): float(means[place, play] / often[place]) for play in plays}
        row = {"format": 1, "prompt": prompt_for(rules, view), "frequency": float(often[place])}
        best = max(by_reply, key=by_reply.__getitem__)
        lines.append(json.dumps(row | {"values": by_reply, "best": best, "note": _NOTE}))
    return lines
