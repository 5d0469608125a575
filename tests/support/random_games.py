"""Random rules and random policies, most of them bad."""

import pytest

from bj_gym import Action
from playing import CHOICES, rules_from

CASES = [pytest.param(n, marks=[pytest.mark.full] if n >= 4 else []) for n in range(200)]

SEEN = {"observation": "dict", "count": None}


def random_rules(rng, **fixed):
    chosen = {name: values[rng.integers(len(values))] for name, values in CHOICES.items()}
    return rules_from(chosen | fixed)


def random_chart(rng):
    """Each cell has its own liking for each play. Most charts are keen on one, such as splits."""
    likings = rng.random((31, 2, 11, 11, 6))
    likings[..., rng.choice([Action.SPLIT, Action.SPLIT, *Action])] += rng.choice([0.5, 2])

    def policy(obs):
        cell = likings[obs["total"], obs["soft"], obs["pair"], obs["up_card"]]
        return (cell * obs["action_mask"]).argmax(axis=1)

    return policy
