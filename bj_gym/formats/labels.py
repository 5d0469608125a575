"""Parses the labels of a chart's rows (hands) and columns (up cards)."""

import re

from bj_gym.game.cards import RANKS, value_name

Hand = tuple[str, int]
"""A chart row: its kind ("hard", "soft" or "pair"), and its total or its pair's card value."""

LIMITS = {"hard": range(2, 22), "soft": range(12, 22), "pair": range(1, 11)}
_CARD = "(10|[2-9atjqk])"
_NAMES = "ace two three four five six seven eight nine ten jack queen king".split()  # noqa: SIM905
_VALUES = {
    **{str(value): value for value in range(1, 11)},
    **{rank: min(position, 10) for position, rank in enumerate(RANKS.lower(), 1)},
    **{name: min(position, 10) for position, name in enumerate(_NAMES, 1)},
    **{"11": 1, "face": 10},
}

card_value = _VALUES.__getitem__


def up_card(label: str) -> int | None:
    """The card value of a label such as `7`, `two`, `vs 9` or `10/j/q/k`, or None."""
    text = re.sub(r"^(dealer|vs?\.?|d)[ _]?(?=\w)|\.0+$", "", label)
    values = {_VALUES.get(word) for word in re.split(r" or |[ /,-]+", text)}
    return values.pop() if len(values) == 1 else None


def hand_name(hand: Hand) -> str:
    kind, number = hand
    return f"{value_name(number)},{value_name(number)}" if kind == "pair" else f"{kind} {number}"


def hands_in(label: str, kind: str) -> list[Hand]:
    """The hands that a label such as `a,7`, `88`, `13-16` or `17+` names. Empty if none.

    `kind` is the kind of hand that a bare number means.
    """
    text = re.sub(r"\b(ace|ten)(?=s?\b)", lambda word: word[0][0], label)
    text = re.sub(rf"(?<=\w) ?[:/+&] ?(?={_CARD}$)|[\s,'_]|\.0+$", "", text)
    if re.fullmatch(rf"a-{_CARD}|{_CARD}-\2", text):
        text = text.replace("-", "")
    if hand := _hand(text, kind):
        return [hand]
    below = re.fullmatch(r"<=(.+)|(.+?)(?:-|(?:or|and)(?:less|lower|under|below))", text)
    above = re.fullmatch(r">=(.+)|(.+?)(?:\+|(?:or|and)(?:more|higher|over|up|above))", text)
    if match := below or above:
        if not (hand := _hand(match[1] or match[2], kind)):
            return []
        return [(hand[0], n) for n in LIMITS[hand[0]] if (n <= hand[1] if below else n >= hand[1])]
    ends = re.split("-|to", text)
    if len(ends) == 2 and (first := _hand(ends[0], kind)) and (last := _hand(ends[1], first[0])):
        return [(first[0], n) for n in range(first[1], last[1] + 1) if first[0] == last[0]]
    return []


def hands_with_totals(label: str, kind: str) -> list[Hand] | None:
    """Like `hands_in`, but the label may also give the total, as in `a,2 (13)` or `13 (a,2)`.

    Returns None if that total does not match the hand.
    """
    match = re.fullmatch(r"(.+?) ?\(([^()]*\d[^()]*|aa|tt|a,a|t,t)\)", label)
    if not match:
        return hands_in(re.sub(r"\([^()\d]*\)", "", label).strip(), kind)
    for name, total in ((match[1], match[2]), (match[2], match[1])):
        if (hands := hands_in(name, kind)) and is_total_of(total, hands):
            return hands
    return None if hands_in(match[1], kind) else []


def is_total_of(text: str, hands: list[Hand]) -> bool:
    """Whether text such as `13`, `soft 13` or `3 or 13` gives totals of these hands."""
    totals = set()
    for kind, number in hands:
        is_aces = (kind, number) == ("pair", 1)
        total = 12 if is_aces else 2 * number if kind == "pair" else number
        totals |= {total, total - 10} if is_aces or kind == "soft" else {total}
    match = re.fullmatch(r"(?:(?:soft|hard|total) ?)?(\d+)(?: ?(?:/|-|or|to) ?(\d+))?", text)
    return bool(match and {int(group) for group in match.groups() if group} <= totals)


def _hand(text: str, kind: str) -> Hand | None:
    if match := re.fullmatch(rf"(?:pair)?(11|{_CARD})\1", text):
        return "pair", _VALUES[match[1]]
    if match := re.fullmatch(f"(?:soft)?a{_CARD}|{_CARD}a", text):
        return "soft", 11 + _VALUES[match[1] or match[2]]
    text = re.sub(r"^(1[2-9]|2[01]|\d+(?=h))(soft|hard|[sh])$", r"\2\1", text)  # 13s is s13.
    if not (match := re.fullmatch(r"(hard|soft|pairs?(?:of)?|[hnasp]?)(\d\d?|[at])s?", text)):
        return None
    prefix, number = match[1][:1], int(match[2]) if match[2].isdigit() else _VALUES[match[2]]
    # s8 is a pair to split, and s18 is soft.
    kinds = {"": kind, "h": "hard", "n": "hard", "a": "soft", "p": "pair"}
    kind = kinds.get(prefix) or ("pair" if number <= 11 and match[1] == "s" else "soft")
    number = 1 if (kind, number) == ("pair", 11) else number
    return (kind, number) if number in LIMITS[kind] else None
