"""The game for up to six spots, after Johann Ruegg's table of 1990."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_int
from bj_gym.game.actions import Action
from bj_gym.game.wagers import money
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions
from bj_gym.policy.bound import BoundPolicy
from bj_gym.terminal.layout import Picture
from bj_gym.terminal.people import Person, Spot, floor_to_cents, read_amount
from bj_gym.terminal.screen import QUIT
from bj_gym.terminal.session import Options, Session

MAX_SPOTS = 6
_MAX_NAME_LENGTH = 20
_SHORTCUTS = {" ": Fraction(1), "d": Fraction(2), "h": Fraction(1, 2)}


@dataclass(frozen=True)
class Seating:
    """The players and agents at the table. Players who are not in `named` are asked for names."""

    players: int
    pot: Fraction
    named: Sequence[tuple[str, int]] = ()  # each with a number of spots
    agents: Sequence[BoundPolicy] = ()
    first_bet: Fraction | None = None  # the auto players' first bet; asked for if None
    ask_same_bets: bool = False

    @property
    def spare_spots(self) -> int:
        return MAX_SPOTS - self.players - len(self.agents) - sum(n - 1 for _, n in self.named)


class TableGame(Session):
    keys = MappingProxyType(
        {
            Action.HIT: ",",
            Action.STAND: ".",
            Action.SPLIT: "s",
            Action.DOUBLE: "d",
            Action.SURRENDER: "r",
        }
    )

    def __init__(self, options: Options, picture: Picture, company: Seating) -> None:
        if company.spare_spots < 0:
            raise InputError(
                f"the table has 1 to {MAX_SPOTS} spots, not {MAX_SPOTS - company.spare_spots}"
            )
        super().__init__(options, picture, alone=False)
        self._company = company
        self._on_all_spots: Fraction | None = None  # set by an answer such as `5 all`
        self._agents = [Person(agent.name, company.pot, agent) for agent in company.agents]

    def seat_people(self) -> None:
        company, spare = self._company, self._company.spare_spots
        for name, spots in company.named:
            self._seat(name, spots)
        for number in range(len(company.named) + 1, company.players + 1):
            self.screen.say(
                "The computer plays for a name that starts with auto, autom or autoj.", "dim"
            )
            name = self.screen.ask(f"Name of player {number}:", str, "") or f"Player {number}"
            self.screen.clear_messages()
            spots = self._ask_spots(name, spare + 1) if spare else 1
            spare -= spots - 1
            self._seat(name, spots)
        self.picture.spots += map(Spot, self._agents)
        if not self._only_computer_players():
            keys = "At this table a comma (,) hits, a full stop (.) stands and s splits."
            owners = [spot.owner for spot in self.picture.spots if not spot.owner.autoplayer]
            if any(owners.count(owner) > 1 for owner in owners):
                keys += " A bet such as `5 all` goes on all your spots."
            self.screen.notify(keys, "")

    def ask_cut(self) -> int:
        cards = self.picture.shoe_cards
        for person in self.people:
            if (
                self.can_play(person)
                and not person.autoplayer
                and (self.rules.penetration or not self.rounds)
            ):
                return self.screen.ask(
                    f"{person.name}, cut the cards (0 to {cards}; Enter for {cards // 2}):",
                    lambda text: as_int("The cut", text or cards // 2, 0, cards),
                )
        return cards // 2

    def take_bets(self) -> list[tuple[Spot, Fraction]]:
        all_same = not self._only_computer_players() and self._offer_same(
            "Same bets again for everyone?"
        )
        bets = []
        for person in filter(self.can_play, self.people):
            spots, left = [s for s in self.picture.spots if s.owner is person], person.money
            same = all_same or (
                len(spots) > 1
                and not person.autoplayer
                and self._offer_same(f"{person.name}, same bets again on all your spots?")
            )
            self._on_all_spots = None
            for number, spot in enumerate(spots, 1):
                maximum = floor_to_cents(min(left, Fraction(self.rules.max_bet)))
                if maximum >= self.rules.min_bet:
                    who = f"{person.name}, spot {number}" if len(spots) > 1 else person.name
                    bets.append((spot, self._bet(spot, who, maximum, same)))
                    left -= bets[-1][1]
        return bets

    def _ask_spots(self, name: str, maximum: int) -> int:
        return self.screen.ask(
            f"How many spots for {name[:_MAX_NAME_LENGTH]} (1 to {maximum}; Enter for 1)?",
            lambda text: as_int("The number of spots", text or 1, 1, maximum),
        )

    def _seat(self, name: str, spots: int) -> None:
        autoplayer = (
            bind("basic", PolicyOptions(self.rules)) if name.lower().startswith("auto") else None
        )
        person = Person(name[:_MAX_NAME_LENGTH], self._company.pot, autoplayer)
        self.picture.spots += [Spot(person) for _ in range(spots)]

    def _offer_same(self, question: str) -> bool:
        return self._company.ask_same_bets and self.rounds > 0 and self.screen.confirm(question)

    def _bet(self, spot: Spot, who: str, maximum: Fraction, same: bool) -> Fraction:
        person = spot.owner
        if person in self._agents:
            wanted: Fraction | None = self.autoplayer_bet(person, maximum)
        elif person.autoplayer:
            wanted = _auto_bet(spot) or self._company.first_bet
        else:
            again = spot.bet if same else self._on_all_spots
            wanted = again if again and again <= maximum else None
        return self._ask_bet(spot, who, maximum) if wanted is None else min(wanted, maximum)

    def _ask_bet(self, spot: Spot, who: str, maximum: Fraction) -> Fraction:
        last, minimum = spot.bet, self.rules.min_bet

        def read(text: str) -> Fraction:
            amount = text.lower().removesuffix("all") or text
            is_for_all = len(amount) < len(text)
            if last and (share := _SHORTCUTS.get(amount or " ")):
                amount = money(floor_to_cents(last * share))
            bet = read_amount("A bet", amount.strip(), minimum, maximum)
            self._on_all_spots = bet if is_for_all else None
            return bet

        words = {" ": f"space {money(last or maximum)}", "d": "d double", "h": "h half"}
        offers = [
            words[k]
            for k, share in _SHORTCUTS.items()
            if last and minimum <= floor_to_cents(last * share) <= maximum
        ]
        hint = "; " + ", ".join(offers) if offers else ""
        shortcuts = QUIT + "".join(_SHORTCUTS) if last else QUIT
        return self.screen.ask(
            f"{who}: bet ({minimum:,} to {money(maximum)}{hint}):", read, shortcuts
        )


def _auto_bet(spot: Spot) -> Fraction | None:
    """`autom` doubles after a loss and `autoj` after a win; otherwise it is the first bet again."""
    name = spot.owner.name.lower()
    raises = (name.startswith("autom") and spot.result < 0) or (
        name.startswith("autoj") and spot.result > 0
    )
    return 2 * spot.bet if raises and spot.bet else spot.first_bet
