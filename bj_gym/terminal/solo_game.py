"""The solo game, after Nathan Glasser's B.J. of 1989."""

from fractions import Fraction
from types import MappingProxyType

from bj_gym.game.actions import Action
from bj_gym.game.wagers import money
from bj_gym.policy.bound import BoundPolicy
from bj_gym.terminal.layout import Picture
from bj_gym.terminal.people import Person, Spot, floor_to_cents, read_amount
from bj_gym.terminal.session import Options, Session


class SoloGame(Session):
    keys = MappingProxyType(
        {
            Action.HIT: "h",
            Action.STAND: "s",
            Action.DOUBLE: "d",
            Action.SPLIT: "p",
            Action.SURRENDER: "r",
        }
    )

    def __init__(
        self, options: Options, picture: Picture, bankroll: Fraction, agent: BoundPolicy | None
    ) -> None:
        super().__init__(options, picture, alone=True)
        self._spot = Spot(Person(agent.name if agent else "You", bankroll, agent, credit=True))

    def seat_people(self) -> None:
        self.picture.spots = [self._spot]

    def take_bets(self) -> list[tuple[Spot, Fraction]]:
        spot, low, high = self._spot, Fraction(self.rules.min_bet), Fraction(self.rules.max_bet)
        if spot.owner.autoplayer:
            return [(spot, self.autoplayer_bet(spot.owner))]
        default = spot.bet or min(max(floor_to_cents(spot.owner.start / 100), low), high)
        bet = self.screen.ask(
            f"Your bet ({money(low)} to {money(high)}; Enter for {money(default)}; q quits):",
            lambda text: read_amount("A bet", text, low, high) if text else default,
        )
        return [(spot, bet)]
