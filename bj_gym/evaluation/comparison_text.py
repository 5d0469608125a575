"""Comparisons as rows and sentences, which the terminal, a notebook and the report all show."""

import math
from collections.abc import Iterator, Sequence

from rich.console import Group
from rich.text import Text

from bj_gym._system.frames import Rows
from bj_gym._system.tables import heading, key_lines, table
from bj_gym._system.words import counted, in_a_list
from bj_gym.evaluation.comparison import Comparison
from bj_gym.evaluation.figure_text import (
    filled_columns,
    lead_text,
    money_key,
    money_rows,
    percent,
    seeds_text,
    with_interval,
)
from bj_gym.evaluation.leads import Lead
from bj_gym.evaluation.references import Reference
from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.standings import Standing, standings
from bj_gym.game.rule_loading import rules_name

LEAD_HEADING = "lead over basic"


def evaluation_text(result: Comparison, references: Sequence[Reference], basic_win: Lead) -> Group:
    rows = standings(result, references)
    return Group(
        heading(rules_name(result.rules)),
        table(standing_rows(rows, basic_win), text_columns=2),
        Text(),
        heading(result.verdict),
        Text(),
        key_lines(*standing_key(result, rows, basic_win), *warnings(result)),
        *payouts_text(result, references),
    )


def standing_rows(rows: Sequence[Standing], basic_win: Lead | None) -> Rows:
    """The table of standings. It has no mean wins unless basic strategy's is given."""

    def cells(row: Standing) -> list[str]:
        # Adding the rounded figures keeps the columns in agreement to the last digit.
        win = percent(round(basic_win.ev, 5) + round(row.lead.ev, 5)) if basic_win else ""
        agreement = f"{math.floor(100 * row.agreement)}%"
        return [row.label, row.observes, win, lead_text(row.lead), agreement]

    header = ["policy", "observes", "mean win", LEAD_HEADING, "agreement"]
    return filled_columns([header, *map(cells, rows)])


def standing_key(
    comparison: Comparison, rows: Sequence[Standing], basic_win: Lead | None
) -> Iterator[str]:
    """The conditions of `standing_rows`, and what its columns mean."""
    yield conditions(comparison)
    yield (
        "Lead: how much more a policy wins per round than basic strategy, in percent of a minimum "
        "bet, with its 95% margin of error."
    )
    if basic_win:
        margin = f", which is known to +/- {Z95 * basic_win.stderr:.3%}," * bool(basic_win.stderr)
        yield f"Mean win: basic strategy's win per round{margin} plus the lead."
    yield "Agreement: the share of a policy's decisions on which it plays basic strategy."
    if any(row.lead.method == "real money" for row in rows):
        yield "The solver cannot value decisions at this table, so the leads are from real payouts."
    for row in rows:
        if len(row.entries) > 1:
            leads = in_a_list(percent(entry.over_basic.ev) for entry in row.entries)
            yield f"The seeds of {row.name} have leads of {leads}."


def conditions(comparison: Comparison) -> str:
    """Sentences on the shoe, the other players and the bets."""
    rules, others = comparison.rules, comparison.other_players
    if rules.infinite:
        shoe = "Cards are dealt from an infinite deck."
    else:
        is_cut = rules.penetration and comparison.shuffle == "cut-card"
        when = f"{100 * rules.penetration:g}% of the cards are dealt" if is_cut else "every round"
        shoe = f"The shoe has {counted(rules.deck_count, 'deck')}, and is shuffled after {when}."
    company = f" The table has {counted(others, 'other player')}." * bool(others)
    is_flat = all(set(entry.bets) == {comparison.basic_bet} for entry in comparison.entries)
    who = "Every policy" if is_flat else "Basic strategy"
    return f"{shoe}{company} {who} bets {counted(comparison.basic_bet, 'unit')}."


def warnings(comparison: Comparison) -> Iterator[str]:
    """What a reader must know about each policy to trust its figures."""
    for entry in comparison.entries:
        yield from (f"{entry.name}: {warning}." for warning in entry.warnings)


def _simulated(
    comparison: Comparison, references: Sequence[Reference]
) -> list[tuple[str, Simulation, Lead | None]]:
    rows = [(entry.label(), entry.simulation, entry.lead) for entry in comparison.entries]
    rows += [(each.label, each.simulation, each.lead) for each in references]
    return [(name, played, lead) for name, played, lead in rows if played]


def simulations(
    comparison: Comparison, references: Sequence[Reference]
) -> list[tuple[str, Simulation]]:
    return [(name, played) for name, played, _ in _simulated(comparison, references)]


def payouts_title(comparison: Comparison) -> str:
    return f"Real payouts, in {counted(comparison.rounds, 'simulated round')} each"


PAYOUTS_KEY = (
    "Real payouts are mostly luck, so their margins of error are much wider than those of the "
    "leads, and they may put the policies in another order."
)


def payout_rows(comparison: Comparison, references: Sequence[Reference]) -> Rows:
    rows = [["policy", "mean payout (95%)", f"payout gap to {comparison.entries[0].name} (95%)"]]
    for name, played, lead in _simulated(comparison, references):
        rows.append([name, with_interval(played.ev, played.stderr), lead_text(lead, "-")])
    for seeds in comparison.seeds:
        label = f"{seeds.name}, mean of {counted(len(seeds.entries), 'seed')}"
        rows.append([label, seeds_text(seeds.ev), seeds_text(seeds.lead)])
    return filled_columns(rows)


def payouts_text(comparison: Comparison, references: Sequence[Reference] = ()) -> list[Group]:
    """The simulated payouts under their own headings, or nothing if none were simulated."""
    if not comparison.rounds:
        return []
    rows = payout_rows(comparison, references)
    parts = [Group(Text(), heading(payouts_title(comparison)), table(rows), key_lines(PAYOUTS_KEY))]
    if any(entry.paths for entry in comparison.entries):
        money = money_rows(simulations(comparison, references))
        parts.append(Group(Text(), table(money), key_lines(*money_key(money))))
    return parts
