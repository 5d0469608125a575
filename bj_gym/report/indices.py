"""A counting system's indices, edges and correlations, for the terminal."""

import numpy as np
from rich.console import Group
from rich.text import Text

from bj_gym.cards import value_name
from bj_gym.evaluation.results import Z95
from bj_gym.report.card import HOW_TO_READ, index_rows
from bj_gym.report.tables import heading, table
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.counter import CountStrategy


def counting_text(strategy: CountStrategy) -> Group:
    system, taken = strategy.system, strategy.table.count or strategy.system
    name = "running count" if taken.true_count == "running" else "true count"
    first = next((c for c, edge in strategy.edges.items() if edge > 0 and name != "true count"), 1)
    counts = [count for count in strategy.edges if -3 <= count - first <= 5]
    how = f"An index is a whole {name}. {HOW_TO_READ}"
    found = strategy.measured()
    alone = np.eye(len(found.edges)) / np.maximum(found.frequency, 1e-12)
    errors = dict(zip(strategy.edges, map(found.stderr, alone), strict=True))
    if taken.tags != system.tags:
        how += "\nThe count is first rid of this system's drift: see docs/counting.md."
    return Group(
        heading(f"{system.name} indices"),
        Text(how, "dim"),
        table(index_rows(strategy.indices, basic_strategy(strategy.rules).codes()), numbers=False),
        Text(),
        table(
            [
                [name, *(f"{count:+d}" for count in counts)],
                ["edge %", *(f"{100 * strategy.edges[count]:+.2f}" for count in counts)],
                ["+/- (95%)", *(f"{100 * Z95 * errors[count]:.2f}" for count in counts)],
                ["bet", *(f"{round(strategy.ramp[count], 2):g}" for count in counts)],
            ]
        ),
        Text(strategy.table.describe(strategy.rules.min_bet), "dim"),
        Text(),
        table(
            [
                ["card", *map(value_name, range(1, 11))],
                ["tag", *(f"{tag:g}" for tag in system.tags)],
                ["removal %", *(f"{100 * effect:+.2f}" for effect in strategy.effects_of_removal)],
            ]
        ),
        Text(
            f"\nBetting correlation {strategy.betting_correlation:.3f} in the standard "
            f"one-deck game ({strategy.betting_correlation_here:.3f} on these rules)\n"
            f"Insurance correlation {strategy.insurance_correlation:.3f}"
        ),
    )
