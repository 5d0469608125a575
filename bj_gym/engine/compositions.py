"""Samples the cards that have been seen, conditional on a given true count.

This is rejection sampling. A proposal includes every card independently, with a probability that is
tilted towards the target count, except that the tens make up the number of cards. A proposal that
has the count gets a weight of at most 1, which corrects for the tilt and for the tens.
"""

import math
from typing import Annotated

import numpy as np

from bj_gym._compiled.jit import inlined, kernel, rarely_called
from bj_gym._compiled.records import Array
from bj_gym.engine.shoe import random_below, random_fraction
from bj_gym.game.cards import DECK, TEN
from bj_gym.game.rules import MAX_DECKS
from bj_gym.game.true_count import CountRecord

_PROPOSALS, _DEPTH_TOLERANCE = 1500, 3
_TENS = TEN - 1


class Sampler:
    """The input, the output and the working space of `sample_seen`. Counts are by value."""

    pool: Annotated[Array, np.int64, 10]
    seen: Annotated[Array, np.int64, 10]
    drawn: Annotated[Array, np.int64, 10]
    # [value, number drawn]: cumulative probabilities, but for tens relative to the likeliest number
    odds: Annotated[Array, float, 10, 16 * MAX_DECKS + 1]


@kernel
def sample_seen(
    sampler: Sampler, size: int, counter: CountRecord, true_count: int, rng: Array
) -> bool:
    """Put about `size` cards of `pool` in `seen`, so that the rest have this floored true count.

    Returns False if there are no such cards.
    """
    rarely_called()
    cards, tag_sum = 0, 0.0
    for value in range(10):
        cards += sampler.pool[value]
        tag_sum += sampler.pool[value] * counter.tags[value]
    base, decks = counter.final - tag_sum, (cards - size) / DECK
    inset = min(decks / 2, 0.5)
    low, high = true_count * decks + inset, (true_count + 1) * decks - inset
    target = min(max(base + tag_sum * size / cards, low), high) - base
    tilt = _fit_proposal(sampler, counter.tags, size, target)
    # In a small shoe, some counts occur only a card or two from that depth.
    for error in range(_DEPTH_TOLERANCE + 1):
        fewer, more = cards - size - error, cards - size + error
        if not (
            _can_have(true_count, fewer, base, counter.tags)
            or _can_have(true_count, more, base, counter.tags)
        ):
            continue
        # The weight is greatest at the end of the count's range that the tilt leads away from.
        edge = true_count + (tilt < 0)
        least = tilt * edge * decks - abs(tilt * edge) * error / DECK
        # Matches arrive in a Poisson process, and the least arrival / weight wins. That is exact
        # once no later match can win, and the best choice so far if the proposals run out.
        best, arrival = math.inf, -math.log(random_fraction(rng))
        for _ in range(_PROPOSALS):
            depth = size + error * (2 * random_below(rng, 2) - 1)
            weight, running = _propose(sampler, depth, rng), base
            for value in range(10):
                running += sampler.drawn[value] * counter.tags[value]
            if weight and math.floor(running * DECK / max(cards - depth, 1) + 1e-9) == true_count:
                score = arrival / (weight * math.exp(least - tilt * running))
                if score < best:
                    best = score
                    for value in range(10):
                        sampler.seen[value] = sampler.drawn[value]
                arrival -= math.log(random_fraction(rng))
                if arrival >= best:
                    break
        if best < math.inf:
            return True
    return False


@kernel
def _can_have(true_count: int, left: int, base: float, tags: Array) -> bool:
    """False if whole tags, added to `base`, step over this true count with `left` cards unseen."""
    for tag in tags:
        if tag != math.floor(tag):
            return True
    decks = max(left, 1) / DECK
    return base + math.ceil(true_count * decks - base - 1e-6) < (true_count + 1) * decks - 1e-12


@inlined
def _propose(sampler: Sampler, size: int, rng: Array) -> float:
    """Put `size` cards in `drawn`, and return the weight of the tens that are needed."""
    for value in range(_TENS):
        number, fraction = 0, random_fraction(rng)
        while number < sampler.pool[value] and sampler.odds[value, number] < fraction:
            number += 1
        sampler.drawn[value] = number
        size -= number
    sampler.drawn[_TENS] = size
    return float(sampler.odds[_TENS, size]) if 0 <= size <= sampler.pool[_TENS] else 0.0


@inlined
def _fit_proposal(sampler: Sampler, tags: Array, size: int, target: float) -> float:
    """Fit `odds` so that the cards number `size` and their tags sum to `target`, on average.

    Returns the tilt: the log-odds of drawing a card, per unit of its tag.
    """
    level = tilt = 0.0
    for _ in range(40):  # Newton's method, in short steps.
        cards_off, sum_off, a, b, c = float(size), target, 1e-6, 0.0, 1e-6
        for value in range(10):
            tag, prob = tags[value], 1 / (1 + math.exp(-_log_odds(level, tilt, tags[value])))
            mean = sampler.pool[value] * prob
            variance = mean * (1 - prob)
            cards_off, sum_off = cards_off - mean, sum_off - mean * tag
            a, b, c = a + variance, b + variance * tag, c + variance * tag * tag
        if abs(cards_off) + abs(sum_off) < 0.01:
            break
        level += min(max((c * cards_off - b * sum_off) / (a * c - b * b), -0.3), 0.3)
        tilt += min(max((a * sum_off - b * cards_off) / (a * c - b * b), -0.3), 0.3)
    for value in range(10):
        row, count = sampler.odds[value], sampler.pool[value]
        _binomial(row, count, math.exp(_log_odds(level, tilt, tags[value])))
        if value != _TENS:
            for number in range(count):
                row[number + 1] += row[number]
            for number in range(count + 1):
                row[number] /= row[count]
    return tilt


@inlined
def _log_odds(level: float, tilt: float, tag: float) -> float:
    return min(max(level + tilt * tag, -100.0), 100.0)


@inlined
def _binomial(row: Array, trials: int, odds: float) -> None:
    """Write the probability of each number of successes, relative to the likeliest number."""
    mode = min(int((trials + 1) * (odds / (1 + odds))), trials)
    row[mode] = 1.0
    for number in range(mode, trials):
        row[number + 1] = row[number] * odds * (trials - number) / (number + 1)
    for number in range(mode, 0, -1):
        row[number - 1] = row[number] / odds * number / (trials - number + 1)
