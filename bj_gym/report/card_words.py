"""The text of a printed strategy card: the rules, the counting system and its indices."""

from collections.abc import Iterable, Sequence

from bj_gym._system.frames import Rows
from bj_gym.charts.cells import SHOWN_ROWS, UP_CARDS, row_name
from bj_gym.charts.html import MEANINGS, Codes
from bj_gym.charts.index import Index
from bj_gym.game.cards import RANKS, value_name
from bj_gym.game.rules import Rules, rule_words
from bj_gym.strategy.chart import basic_strategy
from bj_gym.strategy.counter import CountStrategy

HOW_TO_READ = (
    "Consider the plays in this order: surrender, split, double, stand. Make the first one that is "
    "allowed and called for. If none is, hit. A play that is listed for your hand and the dealer's "
    "up card is called for only at the counts shown. For any other play, follow the chart. If you "
    "do not split a pair, also use the entries for its total, unless the pair has its own entry "
    "for that play."
)
INDEX_KEY = (
    "An index is the count at which a play changes. In the list, T:+3 means against a dealer's "
    "ten, at a count of +3 or more."
)
_PLAYS_BEFORE_STAND = "R", "P", "D"


def rules_in_words(rules: Rules) -> str:
    return ", ".join(rule_words(rules)[name] for name in ("decks", "hit_soft_17", "blackjack_pays"))


def table_in_words(rules: Rules) -> str:
    """A sentence that lists every rule that affects a chart, an index or an edge."""
    return ", ".join(rule_words(rules).values()) + "."


def tags_in_words(tags: Sequence[float]) -> str:
    listed = ", ".join(f"{value_name(up)} {tags[up - 1]:+g}" for up in UP_CARDS)
    return f"Tags: {listed}. Add each card's tag to the count as you see it."


def play_in_words(index: Index, indices: Iterable[Index], codes: Codes) -> str:
    """Name an index's play, and any plays that take priority over it in the same cell."""
    if index.play == "insurance":
        return index.play
    row = next(row for row in SHOWN_ROWS if row_name(row) == index.hand)
    in_cell = {MEANINGS[letter] for letter in codes[row, RANKS.index(index.up) + 1].upper()}
    in_cell |= {other.play for other in indices if (other.hand, other.up) == (index.hand, index.up)}
    order = [MEANINGS[letter] for letter in _PLAYS_BEFORE_STAND] + ["stand"]
    earlier = [play for play in order[: order.index(index.play)] if play in in_cell]
    return f"{index.play}, unless you {' or '.join(earlier)}" if earlier else index.play


def index_rows(indices: Sequence[Index], codes: Codes) -> Rows:
    """A table of the indices, with a header and then one row for each hand and play."""
    order = ["any", *map(row_name, SHOWN_ROWS)]
    ups = list(map(value_name, UP_CARDS))
    rows: dict[tuple[str, str], list[str]] = {}
    for index in sorted(indices, key=lambda other: (order.index(other.hand), ups.index(other.up))):
        text = f"{index.up}:{index.count:+d}{'' if index.above else ' or less'}"
        rows.setdefault((index.hand, play_in_words(index, indices, codes)), []).append(text)
    body = [[*key, ", ".join(texts)] for key, texts in rows.items()]
    return [["hand", "play", "up card:count"], *body]


def card_lines(rules: Rules, counter: CountStrategy | None) -> list[str]:
    """The lines of text that are printed under a picture of a chart."""
    lines = [table_in_words(rules)]
    if counter:
        rows = index_rows(counter.indices, basic_strategy(rules).codes())[1:]
        lines += [tags_in_words(counter.system.tags), counter.table.describe(rules.min_bet)]
        lines += [INDEX_KEY, HOW_TO_READ]
        lines += [f"{hand} {play}: {counts}" for hand, play, counts in rows]
    return list(filter(None, lines))
