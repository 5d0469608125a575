"""The text of a printed strategy card: the rules, the counting system and its indices."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from bj_gym._system.console import counted
from bj_gym._system.frames import Rows
from bj_gym.charts.cells import SHOWN_ROWS, UP_CARDS, row_name
from bj_gym.charts.html import MEANINGS, Codes
from bj_gym.charts.index import Index
from bj_gym.game.cards import RANKS, value_name
from bj_gym.game.rules import Rules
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
_PEEKS = {
    "always": "dealer peeks for blackjack",
    "ace": "dealer peeks under an ace only, and a dealer blackjack takes only the original bet",
    "never": "no peek, and a dealer blackjack takes all bets",
}
_DOUBLES = {
    "any": "double any two cards",
    "9-11": "double on hard 9 to 11",
    "10-11": "double on hard 10 or 11",
    "soft-or-11": "double on soft hands or 11 or less",
    "none": "no doubling",
}
_SURRENDERS = {
    "none": "no surrender",
    "late": "late surrender",
    "early": "early surrender",
    "early-ten": "early surrender except against an ace",
}


def rules_in_words(rules: Rules) -> str:
    wins, stake = Fraction(rules.blackjack_pays).limit_denominator(100).as_integer_ratio()
    facts = [
        "infinite decks" if rules.infinite else counted(rules.deck_count, "deck"),
        f"dealer {'hits' if rules.hit_soft_17 else 'stands on'} soft 17",
        f"blackjack pays {wins}:{stake}",
    ]
    return ", ".join(facts)


def table_in_words(rules: Rules) -> str:
    """A sentence that lists every rule that affects a chart, an index or an edge."""
    facts = [rules_in_words(rules), _PEEKS[rules.peek], _DOUBLES[rules.double_on]]
    if rules.double_on != "none":
        facts.append(f"{_no(rules.double_after_split)}double after split")
        facts += ["double on three or more cards"] * rules.double_any_cards
    if rules.max_hands == 1:
        facts.append("no splits")
    else:
        facts += [
            f"split {'any two tens' if rules.split_by == 'value' else 'tens of one rank only'}",
            f"split to {rules.max_hands or 'any number of'} hands",
            f"{_no(rules.resplit_aces)}resplitting aces",
            f"{_no(rules.hit_split_aces)}hitting split aces",
        ]
    facts += [_SURRENDERS[rules.surrender], f"{_no(rules.insurance)}insurance"]
    facts += [f"{rules.charlie} cards without a bust win"] * bool(rules.charlie)
    facts += ["the dealer's blackjack only ties 21"] * (not rules.natural_beats_21)
    facts += ["your blackjack only ties 21"] * (not rules.player_natural_beats_21)
    facts += ["21 may be hit"] * (not rules.stand_on_21)
    if not rules.infinite:
        dealt = f"{100 * rules.penetration:g}% penetration"
        facts.append(dealt if rules.penetration else "a shuffle after every round")
        facts.append(f"{counted(rules.burn_cards, 'card')} burned{' face up' * rules.show_burn}")
    return ", ".join(facts) + "."


def _no(is_allowed: bool) -> str:
    return "" if is_allowed else "no "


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
