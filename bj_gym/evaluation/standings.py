"""Every player of a comparison on one scale, and the verdict that follows from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from bj_gym._system.words import in_a_list
from bj_gym.evaluation.advice import AdviceTable
from bj_gym.evaluation.comparison import Comparison, Entry, mean_over_seeds
from bj_gym.evaluation.leads import BASIC, Lead
from bj_gym.evaluation.references import Reference
from bj_gym.evaluation.results import Z95

_PER_ROUND = " of a bet per round"
_NO_LEAD = Lead.of(0, 0, "exact")


@dataclass(frozen=True)
class Standing:
    """One row of the table: a policy, the mean of a learner's seeds, or a reference."""

    name: str
    observes: str
    lead: Lead
    agreement: float
    entries: tuple[Entry, ...] = ()  # empty for basic strategy and the references

    @property
    def label(self) -> str:
        if len(self.entries) > 1:
            return f"{self.name}, {len(self.entries)} seeds"
        return self.entries[0].label(self.name) if self.entries else self.name


def standings(comparison: Comparison, references: Sequence[Reference] = ()) -> list[Standing]:
    """The rows of the table, from the largest lead to the smallest."""
    groups: dict[str, list[Entry]] = {}
    group_of = {name: seeds.name for seeds in comparison.seeds for name in seeds.entries}
    for entry in comparison.entries:
        if not entry.is_basic:
            groups.setdefault(group_of.get(entry.name, entry.name), []).append(entry)
    rows = [Standing(r.label, r.observes, r.over_basic, r.shoe_agreement) for r in references]
    for name, entries in groups.items():
        lead = mean_over_seeds(entries) if entries[1:] else entries[0].over_basic
        agreement = fmean(entry.shoe_agreement for entry in entries)
        rows.append(Standing(name, entries[0].observes, lead, agreement, tuple(entries)))
    return sorted([*rows, Standing(BASIC, "hand", _NO_LEAD, 1)], key=lambda row: -row.lead.ev)


def full_verdict(rows: Sequence[Standing], references: Sequence[Reference]) -> str:
    """Say who wins, how each stands against basic strategy and its rivals, and what is unsure."""
    agents = [row for row in rows if row.entries]
    if not agents:
        return "Only basic strategy was played."
    sentences = [*_against_basic(agents), *_winner(agents)]
    for reference in references:
        if reference.table:
            rivals = [row for row in agents if reference.table in row.entries[0].advice_tables]
            sentences += _against_table(rivals, reference.table, reference.over_basic)
    if single := [row.name for row in agents if [e.is_learned for e in row.entries] == [True]]:
        rests = "each rest" if single[1:] else "rests"
        sentences.append(
            f"{in_a_list(single)} {rests} on one training seed, and the margins of error do not "
            "cover the differences between seeds."
        )
    return " ".join(sentences)


def _margin(one: Lead, other: Lead) -> float:
    return Z95 * math.hypot(one.stderr, other.stderr) + 1e-12


def _order(one: Lead, other: Lead) -> int:
    """1 if `one` is the greater by more than the margin of error, -1 if the less, or else 0."""
    gap, margin = one.ev - other.ev, _margin(one, other)
    return (gap > margin) - (gap < -margin)


def _by_order(rows: Sequence[Standing], rival: Lead) -> tuple[list[Standing], ...]:
    """The rows that are ahead of a rival, level with it, and behind it."""
    return tuple([row for row in rows if _order(row.lead, rival) == sign] for sign in (1, 0, -1))


def _against(rows: Sequence[Standing], rival: Lead, name: str, unit: str) -> Iterator[str]:
    ahead, level, behind = _by_order(rows, rival)
    for group, verb in ((ahead, "beat"), (behind, "trail")):
        if group:
            names = in_a_list(row.name for row in group)
            gaps = in_a_list(f"{abs(row.lead.ev - rival.ev):.3%}" for row in group)
            yield f"{names} {verb}{'' if group[1:] else 's'} {name} by {gaps}{unit}."
    if level:
        names = in_a_list(row.name for row in level)
        yield f"{names} cannot be told from {name} within the margin of error."


def _against_basic(agents: Sequence[Standing]) -> Iterator[str]:
    return _against(agents, _NO_LEAD, BASIC, _PER_ROUND)


def _winner(agents: Sequence[Standing]) -> Iterator[str]:
    if len(agents) > 1:
        best, second = agents[:2]
        gap, margin = best.lead.ev - second.lead.ev, _margin(best.lead, second.lead)
        if gap > margin:
            yield f"The best of them is {best.name}, {gap:.3%} ahead of {second.name}."
        else:
            size = f" of {margin:.3%}" * math.isfinite(margin)
            yield (
                f"There is no clear winner: the gap between {best.name} and {second.name} is "
                f"within the margin of error{size}."
            )


def _against_table(agents: Sequence[Standing], table: AdviceTable, lead: Lead) -> Iterator[str]:
    """An agent between basic strategy and the table is given its share of the table's gain."""
    name = f"the {table.title}"
    between = [row for row in _by_order(agents, lead)[2] if _order(row.lead, _NO_LEAD) > 0]
    if between:
        shares = in_a_list(f"{row.name} takes {row.lead.ev / lead.ev:.0%}" for row in between)
        yield f"Of the {lead.ev:.3%} that {name} gains over basic strategy, {shares}."
    yield from _against([row for row in agents if row not in between], lead, name, "")
