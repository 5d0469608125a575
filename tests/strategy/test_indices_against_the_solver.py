"""Each index is right on its own shoe: the typical one of its count."""

import numpy as np
import pytest

from bj_gym import Action, count_strategy, load_rules
from bj_gym.charts.cells import SHOWN_ROWS, row_name
from bj_gym.game.cards import RANKS, full_shoe
from bj_gym.game.counting import SYSTEMS
from bj_gym.game.situations import LEGAL_SETS
from bj_gym.solver.game import Game
from bj_gym.strategy.chart import basic_strategy, every_hand
from bj_gym.strategy.indices import typical_shoe

ROWS = {row_name(row): row for row in SHOWN_ROWS}
ORDER = Action.SURRENDER, Action.SPLIT, Action.DOUBLE, Action.STAND, Action.HIT


def test_a_pair_that_can_no_longer_be_split_has_its_own_index_for_doubling():
    assert count_strategy("stardust", "hi-lo").advise_at(0, "4 4", "6", hands=4) == Action.HIT
    doubles = [i for i in count_strategy({"decks": 2}).indices if i.play == "double"]
    assert not [i for i in doubles if (i.hand, i.up) == ("A,A", "7") and i.count < 9]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "decks"), [*((name, 6) for name in SYSTEMS), ("hi-lo", 1), ("hi-lo", 2)]
)
def test_every_index_agrees_with_the_solver_on_both_sides_of_its_count(name, decks):
    rules, system = load_rules(decks=decks), SYSTEMS[name].balanced()
    counter, tags = count_strategy(rules, name), np.array(system.tags)
    most = counter.table.max_count
    room = 0.008 if decks == 1 else 0.004  # With one deck, a single card spans more than a count.
    shoes = np.linspace(-1.3, 1.3, 22) * most  # others than those that the indices come from
    games = [Game(rules, typical_shoe(rules, system, count)) for count in shoes]
    fresh = Game(rules, np.array(full_shoe(decks)))
    where, drawing = every_hand(fresh)
    by_chart = np.eye(6)[basic_strategy(rules).table.plays[0, where]]
    prob = fresh.hand_values.visit_probs(fresh.start, by_chart) + 1e-3 * drawing
    for index in (each for each in counter.indices if each.play != "insurance"):
        up, play = RANKS.index(index.up), Action[index.play.upper()]
        is_open = where[:, up] % LEGAL_SETS * 2 + 1 >> play & 1
        hands = np.flatnonzero((where[:, up] // LEGAL_SETS == ROWS[index.hand] * 10 + up) & is_open)
        # As when the plays that come before it are not allowed.
        rivals = [p for p in ORDER[ORDER.index(play) + 1 :] if where[hands[0], up] * 2 + 1 >> p & 1]
        outside = index.count + (-1 if index.above else 1)
        for count, side in ((index.count, 1), (outside, -1)):
            # At each count, it is judged on the hands that no earlier play has taken.
            made = counter.table.plays[count + most, where[hands, up]]
            is_taken = np.isin(made, ORDER[: ORDER.index(play)])
            weights = prob[hands, up] * np.where(is_taken, 1e-9, 1)
            seen, gains = [], []
            for game in games:
                left = game.left[hands] - np.eye(10)[up]
                seen.append(np.average(-52 * (left @ tags) / left.sum(axis=1), weights=weights))
                values = np.average(game.values[hands, up], 0, weights)
                gains.append(values[play] - values[rivals].max())
            assert side * np.interp(count + 0.5, seen, gains) > -room, (index, count)
