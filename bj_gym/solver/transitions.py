"""Hitting and standing, with infinite decks, as a Markov decision process."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.errors import InputError
from bj_gym.game.actions import HIT, STAND
from bj_gym.game.rules import Rules
from bj_gym.solver.hands import BUST
from bj_gym.solver.outcomes import results, round_tree

Transition = tuple[float, int, float, bool]
"""(probability, next state, reward, done)"""


class Process(NamedTuple):
    # The observation in each state; None for the terminal state.
    states: list[tuple[int, int, int] | None]
    naturals: list[int]  # the states of a natural, which look like a drawn soft 21
    transitions: dict[int, dict[int, list[Transition]]]
    start: Array


def hit_or_stand(rules: Rules) -> Process:
    if not rules.infinite or rules.charlie or rules.peek != "never":
        raise InputError(
            "(total, up card, usable ace) is a Markov state only with infinite decks, no peek and "
            "no Charlie, so these rules have no table of transitions"
        )
    tree, paid = round_tree(rules, False), results(rules, insured=False)
    kinds = list(zip(tree.hands.total.tolist(), tree.hands.soft, tree.is_natural, strict=True))
    distinct = sorted(set(kinds))
    first_state = [10 * distinct.index(kind) for kind in kinds]  # by hand; the up card is added
    over = 10 * len(distinct)

    def endings(hand: int, up: int, play: int, prob: float = 1) -> Iterator[Transition]:
        for result, share in zip(paid.tolist(), tree.ends[hand, up, play], strict=True):
            yield prob * share, over, result, True

    def hitting(hand: int, up: int) -> Iterator[Transition]:
        yield from endings(hand, up, HIT)
        for child, prob in zip(tree.hands.children[hand], tree.draws[hand, up], strict=True):
            if child != BUST and tree.legal[child, up] >> HIT & 1:
                yield prob, first_state[child] + up, 0.0, False
            elif child != BUST:
                yield from endings(child, up, STAND, prob)

    stays: list[Transition] = [(1.0, over, 0.0, True)]
    transitions, start = {}, np.zeros(over + 1)
    for kind, up in product(distinct, range(10)):
        hand = kinds.index(kind)
        stands = _merged(endings(hand, up, STAND))
        hits = _merged(hitting(hand, up)) if tree.legal[hand, up] >> HIT & 1 else stands
        transitions[first_state[hand] + up] = {STAND: stands, HIT: hits}
    np.add.at(start, np.add.outer(first_state, np.arange(10)), tree.start)
    states = [(total, up, int(soft)) for total, soft, _ in distinct for up in range(1, 11)]
    naturals = [state for state in range(over) if distinct[state // 10][2]]
    return Process(
        [*states, None], naturals, transitions | {over: {STAND: stays, HIT: stays}}, start
    )


def _merged(transitions: Iterable[Transition]) -> list[Transition]:
    probs: dict[tuple[int, float, bool], float] = defaultdict(float)
    for prob, state, reward, is_over in transitions:
        probs[state, reward, is_over] += float(prob)
    return [(prob, *rest) for rest, prob in probs.items() if prob > 0]
