"""A chart, and a counting system's indices, for the terminal."""

from itertools import chain

import numpy as np
from rich.console import Group
from rich.table import Table
from rich.text import Text

from bj_gym._system.tables import heading, table
from bj_gym.charts.cells import UP_CARDS
from bj_gym.charts.html import BLOCKS, COLOURS, FALLBACK_NOTE, MEANINGS, Codes, blocks_in, row_label
from bj_gym.evaluation.results import Z95
from bj_gym.game.cards import value_name
from bj_gym.report.card_words import HOW_TO_READ, INDEX_KEY, index_rows
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.counter import CountStrategy


def counting_text(strategy: CountStrategy) -> Group:
    system, played_count = strategy.system, strategy.table.count or strategy.system
    name = "running count" if played_count.true_count == "running" else "true count"
    first = next((c for c, edge in strategy.edges.items() if edge > 0 and name != "true count"), 1)
    counts = [count for count in strategy.edges if -3 <= count - first <= 5]
    instructions = f"{INDEX_KEY} Use the {name}, as a whole number. {HOW_TO_READ}"
    measured = strategy.measured()
    per_count_weights = np.eye(len(measured.edges)) / np.maximum(measured.frequency, 1e-12)
    errors = dict(zip(strategy.edges, map(measured.stderr, per_count_weights), strict=True))
    bets = ["bet", *(f"{round(strategy.ramp[count], 2):g}" for count in counts)]
    if played_count.tags != system.tags:
        instructions += (
            "\nThis system's tags do not sum to zero, so its count drifts as cards are dealt. "
            "Subtract that drift first, as docs/methods.md explains."
        )
    return Group(
        heading(f"{system.name} indices"),
        Text(instructions, "dim"),
        table(index_rows(strategy.indices, basic_strategy(strategy.rules).codes()), numbers=False),
        Text(),
        table(
            [
                [name, *(f"{count:+d}" for count in counts)],
                ["edge %", *(f"{100 * strategy.edges[count]:+.2f}" for count in counts)],
                ["+/- (95%)", *(f"{100 * Z95 * errors[count]:.2f}" for count in counts)],
                *([bets] if strategy.table.bets != (1,) else []),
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
            "A tag is what a card adds to the count. Removal is how much your edge changes when "
            "one such card is dealt from each deck.",
            "dim",
        ),
        Text(
            f"\nBetting correlation {strategy.betting_correlation:.3f} in the standard "
            f"one-deck game ({strategy.betting_correlation_here:.3f} on these rules)\n"
            f"Insurance correlation {strategy.insurance_correlation:.3f}"
        ),
    )


def chart_text(codes: Codes, note: str = FALLBACK_NOTE) -> Group:
    """The chart in 80 columns. A code that ends in `*` is highlighted."""

    def block(kind: str) -> list[Text]:
        lines = [Text(f"{kind:<5}" + "".join(f" {value_name(up)} " for up in UP_CARDS), "bold")]
        for row in BLOCKS[kind]:
            line = Text.assemble((f"{row_label(row):>4} ", "bold"))
            for up in UP_CARDS:
                code = codes[row, up]
                style = "bold grey93 on red3" if "*" in code else f"grey0 on {COLOURS[code[0]]}"
                line.append(f" {code:<2}", style)
            lines.append(line)
        return lines

    key = Text(" ").join(
        Text(f" {c} {name} ", f"grey0 on {COLOURS[c]}") for c, name in MEANINGS.items()
    )
    grid = Table.grid(padding=(0, 4))
    left, *right = map(block, blocks_in(codes))
    grid.add_row(Group(*left), Group(*chain(*right)))
    return Group(grid, key, Text(note, "dim"))
