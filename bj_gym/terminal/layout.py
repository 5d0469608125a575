"""Lays a round out on the screen: large cards while they fit, and small ones when not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import zip_longest

from rich.text import Text

from bj_gym.envs.drawing.scene import HandScene, Scene, SeatScene
from bj_gym.envs.drawing.text import CARD_WIDTH, large_cards, small_cards
from bj_gym.terminal.people import Spot, exact_share
from bj_gym.wagers import money

NARROWEST = 13
_BAR = 20

Block = list[Text]


@dataclass
class Picture:
    """All that is drawn above the messages."""

    title: str
    show_shoe: bool = True
    scene: Scene | None = None
    seated: list[tuple[Spot, Fraction]] = field(default_factory=list)  # with the bet, by seat
    spots: list[Spot] = field(default_factory=list)  # dealt in or not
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
        room = height - len(head) - len(dealer)
        spots, fits = _spots(picture, width, room, unicode, large_hands)
        if fits:
            break
    return (head + dealer + spots)[:height]


def _shoe(picture: Picture, unicode: bool) -> Text:
    line = Text(" ")
    if picture.show_shoe:
        left = round(_BAR * picture.cards_left / picture.shoe_cards)
        behind_cut = min(round(_BAR * (1 - picture.cut / picture.shoe_cards)), left)
        low, full, empty = "▒█·" if unicode else "=#."
        line.append("Shoe ", "dim").append(low * behind_cut, "yellow")
        line.append(full * (left - behind_cut), "green").append(empty * (_BAR - left), "dim")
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
    picture: Picture, width: int, room: int, unicode: bool, large: bool
) -> tuple[Block, bool]:
    """The spots side by side, and whether all of every hand fits."""
    seats = picture.scene.seats if picture.scene else ()
    playing = {spot: (seat, bet) for (spot, bet), seat in zip(picture.seated, seats, strict=False)}
    wide, columns, fits = (width - 1) // max(len(picture.spots), 1), [], True
    for spot in picture.spots:
        seat, bet = playing.get(spot, (SeatScene((), 0, False), Fraction(0)))
        head = _owner(spot, seat, wide, unicode)
        hands = [_hand(hand, bet, wide - 1, unicode, large) for hand in seat.hands]
        rows = _flow(hands, wide)
        # As a last resort, finished hands make way for the one in play.
        active = next((i for i, hand in enumerate(seat.hands) if hand.active), len(hands))
        hidden = 0
        while len(head) + len(rows) > room and hidden < min(active, len(hands) - 1):
            hidden += 1
            rows = [Text(f"({hidden} more)", "dim"), *_flow(hands[hidden:], wide)]
        columns.append(head + rows)
        too_wide = any(len(line) >= wide for hand in hands for line in hand)
        fits &= not (hidden or too_wide) and len(columns[-1]) <= room
    return [Text(" ") + line for line in _beside(columns, [wide] * len(columns))], fits


def _owner(spot: Spot, seat: SeatScene, wide: int, unicode: bool) -> Block:
    person, active = spot.owner, any(hand.active for hand in seat.hands)
    name = Text(person.name, "bold reverse" if active else "bold")
    name.truncate(wide - 2, overflow="ellipsis" if unicode else "crop")
    purse = Text(
        f"${money(person.money)}".replace("$-", "-$"), "red" if person.money <= 0 else "cyan"
    )
    if seat.insured:
        purse.append(" insured" if wide > 20 else " ins", "yellow")
    rule = Text(("─" if unicode else "-") * (wide - 1), "dim")
    return (
        [rule, Text("  ").join([name, purse])]
        if len(name) + len(purse) + 3 < wide > 25
        else [rule, name, purse]
    )


def _hand(hand: HandScene, bet: Fraction, wide: int, unicode: bool, large: bool) -> Block:
    if large:
        lines = large_cards(hand.cards, unicode)
    else:
        across = max(min(wide + 1, 18) // 3, 1)
        lines = [
            small_cards(hand.cards[i : i + across], unicode)
            for i in range(0, len(hand.cards), across)
        ]
    label = Text(">" * hand.active + hand.label, "bold yellow" if hand.active else "")
    facts = [label, Text(f"${money(bet * (1 + hand.doubled))}{'*' * hand.doubled}", "cyan")]
    if hand.result is not None:
        amount = bet * exact_share(hand.result)
        if amount:
            facts.append(
                Text(money(amount, signed=True), "bold green" if amount > 0 else "bold red")
            )
        else:
            facts.append(Text("push", "dim"))
    notes = [Text()]
    for fact in filter(None, facts):
        if notes[-1] and len(notes[-1]) + 1 + len(fact) > wide:
            notes.append(Text())
        notes[-1].append(" " if notes[-1] else "").append(fact)
    return lines + notes


def _flow(blocks: list[Block], wide: int) -> Block:
    """Blocks side by side, in as many rows as they need."""
    rows: list[tuple[list[Block], list[int]]] = []
    for block in blocks:
        needs = max(max(map(len, block)) + 2, NARROWEST)
        if not rows or sum(rows[-1][1]) + needs > wide:
            rows.append(([], []))
        rows[-1][0].append(block)
        rows[-1][1].append(min(needs, wide))
    return [line for row in rows for line in _beside(*row)]


def _beside(blocks: list[Block], widths: list[int]) -> Block:
    lines = []
    for parts in zip_longest(*blocks, fillvalue=Text()):
        cells = [Text.assemble(part) for part in parts]
        for cell, wide in zip(cells, widths, strict=True):
            cell.truncate(wide, overflow="crop", pad=True)
        lines.append(Text().join(cells))
    return lines
