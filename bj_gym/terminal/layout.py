"""Lays a round out on the screen: large cards while they fit, and small ones when not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import zip_longest

from rich.text import Text

from bj_gym.envs.drawing.scene import HandScene, Scene, SeatScene
from bj_gym.envs.drawing.text import CARD_WIDTH, large_cards, small_cards
from bj_gym.game.wagers import money
from bj_gym.terminal.people import Spot, exact_fraction

MIN_HAND_WIDTH = 13
_SHOE_BAR_WIDTH = 20

Block = list[Text]


@dataclass
class Picture:
    """The state of the table, as it is drawn above the messages."""

    title: str
    show_shoe: bool = True
    scene: Scene | None = None
    seated: list[tuple[Spot, Fraction]] = field(default_factory=list)  # (spot, bet) by seat
    spots: list[Spot] = field(default_factory=list)  # including spots that sit this round out
    cards_left: int = 0
    shoe_cards: int = 1
    cut: int = 0
    burned: Sequence[int] = ()


def draw(picture: Picture, width: int, height: int, unicode: bool) -> Block:
    head = [
        Text(f" {picture.title}".ljust(width), "bold grey93 on dark_green"),
        _shoe(picture, unicode),
    ]
    for large_dealer, large_hands in ((True, True), (True, False), (False, False)):
        dealer = _dealer(picture.scene, unicode, large_dealer, width)
        max_height = height - len(head) - len(dealer)
        spots, fits = _spots(picture, width, max_height, unicode, large_hands)
        if fits:
            break
    return (head + dealer + spots)[:height]


def _shoe(picture: Picture, unicode: bool) -> Text:
    line = Text(" ")
    if picture.show_shoe:
        left = round(_SHOE_BAR_WIDTH * picture.cards_left / picture.shoe_cards)
        behind_cut = min(round(_SHOE_BAR_WIDTH * (1 - picture.cut / picture.shoe_cards)), left)
        low, full, empty = "▒█·" if unicode else "=#."
        line.append("Shoe ", "dim").append(low * behind_cut, "yellow")
        line.append(full * (left - behind_cut), "green").append(
            empty * (_SHOE_BAR_WIDTH - left), "dim"
        )
        line.append(f" {picture.cards_left} of {picture.shoe_cards} cards left   ", "dim")
    if picture.burned:
        line.append("Burned ", "dim").append(small_cards(picture.burned, unicode))
    return line


def _dealer(scene: Scene | None, unicode: bool, large: bool, width: int) -> Block:
    cards, label = (scene.dealer.cards, scene.dealer.label) if scene else ((), "")
    if not large or len(cards) * CARD_WIDTH + 20 > width:
        return [Text.assemble((" Dealer  ", "bold"), small_cards(cards, unicode), "  ", label)]
    return [
        Text.assemble(
            (" Dealer  ", "bold") if row == 1 else " " * 9, line, f"  {label}" * (row == 1)
        )
        for row, line in enumerate(large_cards(cards, unicode))
    ]


def _spots(
    picture: Picture, width: int, max_height: int, unicode: bool, large: bool
) -> tuple[Block, bool]:
    """Draw the spots side by side. Also returns whether every hand fits in full."""
    seats = picture.scene.seats if picture.scene else ()
    playing = {spot: (seat, bet) for (spot, bet), seat in zip(picture.seated, seats, strict=False)}
    column_width, columns, fits = (width - 1) // max(len(picture.spots), 1), [], True
    for spot in picture.spots:
        seat, bet = playing.get(spot, (SeatScene((), 0, False), Fraction(0)))
        own_spots = [other for other in picture.spots if other.owner is spot.owner]
        head = _owner(spot, own_spots.index(spot) + 1, seat, column_width, unicode)
        hands = [_hand(hand, bet, column_width - 1, unicode, large) for hand in seat.hands]
        rows = _flow(hands, column_width)
        # As a last resort, finished hands make way for the one in play.
        active = next((i for i, hand in enumerate(seat.hands) if hand.active), len(hands))
        hidden = 0
        while len(head) + len(rows) > max_height and hidden < min(active, len(hands) - 1):
            hidden += 1
            rows = [Text(f"({hidden} more)", "dim"), *_flow(hands[hidden:], column_width)]
        columns.append(head + rows)
        too_wide = any(len(line) >= column_width for hand in hands for line in hand)
        fits &= not (hidden or too_wide) and len(columns[-1]) <= max_height
    return [
        Text(" ") + line for line in _side_by_side(columns, [column_width] * len(columns))
    ], fits


def _owner(spot: Spot, number: int, seat: SeatScene, column_width: int, unicode: bool) -> Block:
    """The head of a spot, which is its owner's `number`th. Only the first shows the pot."""
    person, active = spot.owner, any(hand.active for hand in seat.hands)
    name = Text(person.name, "bold reverse" if active else "bold")
    name.truncate(column_width - 2, overflow="ellipsis" if unicode else "crop")
    balance = Text(
        f"${money(person.money)}".replace("$-", "-$"), "red" if person.money <= 0 else "cyan"
    )
    balance = balance if number == 1 else Text(f"spot {number}", "dim")
    if seat.insured:
        balance.append(" insured" if column_width > 20 else " ins", "yellow")
    rule = Text(("─" if unicode else "-") * (column_width - 1), "dim")
    return (
        [rule, Text("  ").join([name, balance])]
        if len(name) + len(balance) + 3 < column_width > 25
        else [rule, name, balance]
    )


def _hand(hand: HandScene, bet: Fraction, column_width: int, unicode: bool, large: bool) -> Block:
    if large:
        lines = large_cards(hand.cards, unicode)
    else:
        across = max(min(column_width + 1, 18) // 3, 1)
        lines = [
            small_cards(hand.cards[i : i + across], unicode)
            for i in range(0, len(hand.cards), across)
        ]
    label = Text(">" * hand.active + hand.label, "bold yellow" if hand.active else "")
    stake = f"doubled ${money(2 * bet)}" if hand.doubled else f"bet ${money(bet)}"
    facts = [label, Text(stake, "cyan")]
    if hand.result is not None:
        amount = bet * exact_fraction(hand.result)
        if amount:
            verb, style = ("won", "bold green") if amount > 0 else ("lost", "bold red")
            facts.append(Text(f"{verb} ${money(abs(amount))}", style))
        else:
            facts.append(Text("push", "dim"))
    notes = [Text()]
    for fact in filter(None, facts):
        if notes[-1] and len(notes[-1]) + 2 + len(fact) > column_width:
            notes.append(Text())
        notes[-1].append(", " if notes[-1] else "").append(fact)
    return lines + notes


def _flow(blocks: list[Block], column_width: int) -> Block:
    """Blocks side by side, in as many rows as they need."""
    rows: list[tuple[list[Block], list[int]]] = []
    for block in blocks:
        block_width = max(max(map(len, block)) + 2, MIN_HAND_WIDTH)
        if not rows or sum(rows[-1][1]) + block_width > column_width:
            rows.append(([], []))
        rows[-1][0].append(block)
        rows[-1][1].append(min(block_width, column_width))
    return [line for row in rows for line in _side_by_side(*row)]


def _side_by_side(blocks: list[Block], widths: list[int]) -> Block:
    lines = []
    for parts in zip_longest(*blocks, fillvalue=Text()):
        cells = [Text.assemble(part) for part in parts]
        for cell, column_width in zip(cells, widths, strict=True):
            cell.truncate(column_width, overflow="crop", pad=True)
        lines.append(Text().join(cells))
    return lines
