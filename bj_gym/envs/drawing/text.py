"""Cards and tables as text."""

from collections.abc import Sequence

from rich.text import Text

from bj_gym._system.console import has_unicode, new_console
from bj_gym.envs.drawing.scene import HandScene, Scene
from bj_gym.game.cards import RANKS, SUIT_SYMBOLS, SUITS

_BLACK, _RED, _BACK = "bold grey0 on grey93", "bold red3 on grey93", "grey93 on blue3"
CARD_WIDTH = 5


def face(card: int | None, unicode: bool) -> str:
    """Format a card as two characters, such as `T♥` or `Th`."""
    if card is None:
        return "░░" if unicode else "##"
    return RANKS[card // 4] + (SUIT_SYMBOLS if unicode else SUITS)[card % 4]


def _style(card: int | None) -> str:
    return _BACK if card is None else _RED if SUITS[card % 4] in "hd" else _BLACK


def small_cards(cards: Sequence[int | None], unicode: bool) -> Text:
    """Cards on one line, three columns to a card."""
    return Text(" ").join(Text(face(card, unicode), _style(card)) for card in cards)


def large_cards(cards: Sequence[int | None], unicode: bool) -> list[Text]:
    """Cards with a border, as four lines."""
    top, side, bottom = ("╭───╮", "│", "╰───╯") if unicode else (".---.", "|", "'---'")
    lines = [Text() for _ in range(4)]
    for card in cards:
        rank, suit = list(face(card, unicode))
        inside = [rank * 3] * 2 if card is None else [f"{rank.replace('T', '10'):<3}", f"{suit:>3}"]
        lines[0].append(top, "dim")
        for line, text in zip(lines[1:3], inside, strict=True):
            line.append(side, "dim").append(text, _style(card)).append(side, "dim")
        lines[3].append(bottom, "dim")
    return lines


def _rows(scene: Scene) -> list[tuple[str, HandScene, str]]:
    rows = [("Dealer", scene.dealer, scene.dealer.label)]
    for place, seat in enumerate(scene.seats):
        name = "Player" if len(scene.seats) == 1 else f"Seat {place}"
        for hand in seat.hands:
            notes = [hand.label, f"bet {seat.bet * (1 + hand.doubled):g}", "insured" * seat.insured]
            if hand.result is not None:
                notes.append(f"{hand.result * seat.bet:+.6g}" if hand.result else "push")
            if hand.active:
                notes.append(scene.offer or "to play")
            rows.append((name, hand, ", ".join(filter(None, notes))))
    return rows


def _footer(scene: Scene) -> str:
    shoe = (
        "An endless shoe" if scene.cards_left is None else f"{scene.cards_left} cards in the shoe"
    )
    return shoe if scene.dealer.cards else f"Place a bet. {shoe}"


def describe_table(scene: Scene) -> str:
    """The `ansi` render mode: plain ASCII, with one line for each hand."""
    lines = [
        f"{name:<7} {small_cards(hand.cards, False).plain:<14} {notes}".rstrip()
        for name, hand, notes in _rows(scene)
    ]
    return "\n".join([*lines, _footer(scene)]) + "\n"


def print_table(scene: Scene) -> None:
    """The `human` render mode: coloured cards in the terminal."""
    console = new_console()
    for name, hand, notes in _rows(scene):
        for number, line in enumerate(large_cards(hand.cards, has_unicode())):
            left, right = (name, notes) if number == 1 else ("", "")
            console.print(Text.assemble((f"{left:<8}", "bold"), line, " ", right))
    console.print(_footer(scene) + "\n", style="dim")
