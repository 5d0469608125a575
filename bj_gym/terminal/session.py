"""The round loop that the two games share, for human and computer players."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar

import numpy as np

from bj_gym._compiled.records import Array
from bj_gym._inputs.values import as_float
from bj_gym.engine.legal import dealer_has_natural
from bj_gym.engine.live_table import LiveTable
from bj_gym.engine.settle import immediate_natural_payout
from bj_gym.engine.stacking import arrange, pick_cards
from bj_gym.engine.state import BUST, INSURING, NATURAL, OVER, PLAYING, new_tables, seed_tables
from bj_gym.envs.drawing.scene import face_down_draws, profit_in_view, scene_of
from bj_gym.game.actions import INSURANCE, STAND, Action, actions_in
from bj_gym.game.cards import Cards, full_shoe
from bj_gym.game.env_config import MAX_SEATS
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import money
from bj_gym.solver.decision import PlayValues, play_values
from bj_gym.strategy.chart import basic_strategy
from bj_gym.terminal.coach import Coach, play_name
from bj_gym.terminal.layout import Picture
from bj_gym.terminal.people import Person, Spot, exact_fraction, floor_to_cents
from bj_gym.terminal.screen import Screen

ADVICE = "a"
CARD_PAUSE, PLAY_PAUSE, ROUND_PAUSE = 0.15, 0.5, 1.5
_MIN_REPORTED_LOSS = 5e-4  # of a bet


@dataclass(frozen=True)
class Options:
    """The options that both games accept."""

    rules: Rules
    seed: int | None = None
    rounds: int | None = None
    cards: Cards | None = None  # stacked on the first shoe
    coach: Coach = field(default_factory=Coach)
    instant_deal: bool = False
    no_pauses: bool = False


class Session(ABC):
    """Base class of the games. The engine plays unit bets, which are scaled exactly to money."""

    keys: ClassVar[Mapping[Action, str]]

    def __init__(self, options: Options, picture: Picture, *, alone: bool) -> None:
        self.options, self.rules, self.picture = options, options.rules, picture
        self.screen = Screen(picture)
        self.table = LiveTable(new_tables(self.rules, 1, 1 if alone else MAX_SEATS))
        seed_tables(self.table.tables, options.seed)
        self.rounds = 0
        self._stacked = [] if options.cards is None else pick_cards(options.cards, self.rules)
        self._rng = np.random.default_rng(options.seed)
        self._paid: dict[Spot, Fraction] = {}
        picture.cards_left = picture.shoe_cards = int(self.table.state.rules.shoe_cards)
        picture.show_shoe &= not self.rules.infinite
        picture.cut = int(self.table.state.rules.cut)

    @abstractmethod
    def seat_people(self) -> None:
        """Fill `picture.spots`."""

    @abstractmethod
    def take_bets(self) -> list[tuple[Spot, Fraction]]:
        """The spots that play this round, with their bets."""

    def ask_cut(self) -> int:
        return 0

    @property
    def people(self) -> list[Person]:
        return list(dict.fromkeys(spot.owner for spot in self.picture.spots))

    def can_play(self, person: Person) -> bool:
        return person.credit or person.money >= self.rules.min_bet

    def run(self) -> list[str]:
        """Play until the rounds, the money or the input run out. Returns a summary."""
        LiveTable(self.table.tables.copy()).open_round()  # Compile before the screen opens.
        with suppress(EOFError, KeyboardInterrupt), self.screen.opened():
            self.seat_people()
            while self.rounds != self.options.rounds and any(map(self.can_play, self.people)):
                self._play_round()
            if self.screen.is_live and not self._only_computer_players():
                self.screen.wait("That was the last round. Press a key.")
        return self._summary()

    def autoplayer_bet(self, person: Person, maximum: Fraction | float = math.inf) -> Fraction:
        """The bet that a computer player chooses, in money, if it can pay at most `maximum`."""
        assert person.autoplayer
        view, max_units = person.observe(self.table.views(0)), float(maximum / self.rules.min_bet)
        (bet,) = person.autoplayer.choose_bets(view, self._rng, person.memory, max_units)
        return floor_to_cents(exact_fraction(bet) * self.rules.min_bet)

    def _play_round(self) -> None:
        table, picture = self.table.state, self.picture
        self._open_round()
        seated = self.take_bets()
        self._correct_bets(seated)
        self.screen.clear_messages()
        picture.seated, self._paid = seated, dict.fromkeys(dict(seated), Fraction(0))
        table.seat_count = len(seated)
        for spot, bet in seated:
            spot.bet, spot.first_bet = bet, spot.first_bet or bet
        self.table.deal()
        self._animate(0, CARD_PAUSE)
        self._pay()
        while table.phase != OVER:
            self._take_turn()
        self._finish_round()

    def _open_round(self) -> None:
        table, picture, shuffles = self.table.state, self.picture, bool(self.table.state.spent)
        if shuffles:
            arrange(table, self._stacked, 0 if self.rules.infinite else self.ask_cut())
            self._stacked = []
        for person in self.people:
            if shuffles:
                person.unseen = np.array(full_shoe(self.rules.deck_count))
            if person.autoplayer and person.memory:
                person.memory.starts[:] = shuffles or not person.autoplayer.config.whole_shoe
        self.table.open_round()
        picture.cards_left = picture.shoe_cards - int(table.position)
        if shuffles and not self.rules.infinite:
            picture.burned = table.cards[: self.rules.burn_cards * self.rules.show_burn].tolist()
            coach, message = self.options.coach, "The dealer shuffles."
            if coach.quiz_every:
                start = coach.system.start(self.rules.deck_count)
                message += f" The {coach.system.name} count starts at {start + 0:g}."
            self.screen.say(message, "yellow")

    def _take_turn(self) -> None:
        table = self.table.state
        place = int(table.turn)
        (spot, bet), seat = self.picture.seated[place], table.seats[place]
        seat.bankroll = math.inf if spot.owner.credit else float(self._funds(spot) / bet)
        views, hand = self.table.views(place), table.hands[seat.hand]
        face_down = bool(seat.down[0]) and not spot.owner.autoplayer
        self._update_scene()
        if views["legal"][0] == 1 << STAND and not spot.owner.memory:
            action = STAND
            is_unpaid = hand.status == NATURAL and immediate_natural_payout(table, place) is None
            if face_down and is_unpaid and table.phase == PLAYING:
                self.screen.wait(f"{spot.owner.name} has blackjack! Press a key to turn it over.")
        elif spot.owner.autoplayer:
            view = spot.owner.observe(views)
            action = int(spot.owner.autoplayer.choose(view, self._rng, spot.owner.memory)[0])
            self.screen.say(
                f"{spot.owner.name}: {play_name(action, table.phase != PLAYING)}", "dim"
            )
            self._pause(PLAY_PAUSE)
        else:
            action = self._ask_play(spot.owner, bet, views)
        dealt = int(table.position - table.round_start)
        self.table.act(action)
        if face_down and hand.status == BUST and action == Action.HIT:
            self._update_scene(upto=dealt + 1, viewer=place)
            self.screen.wait(f"{spot.owner.name} is bust. Press a key to turn the cards over.")
        if table.phase == OVER:
            self._animate(dealt, PLAY_PAUSE)
        self._pay()

    def _funds(self, spot: Spot) -> Fraction:
        """The money available to a spot: its owner's pot, minus the stakes on their other spots."""
        funds, seats = spot.owner.money, self.table.state.seats
        for (other, bet), seat in zip(self.picture.seated, seats, strict=False):
            if other.owner is spot.owner:
                funds -= self._paid[other]
                if other is not spot:
                    won = seat.hand_count == 1 and self._paid[other] > 0
                    funds += self._paid[other] if won else -bet * exact_fraction(seat.staked)
        return funds

    def _ask_play(self, person: Person, bet: Fraction, views: Array) -> int:
        table = self.table.state
        legal = actions_in(int(views["legal"][0]))
        default, question = None, f"{person.name}:"
        offered = {self.keys[play]: play for play in self.keys if play in legal}
        words = {key: play.name.lower() for key, play in offered.items()}
        if table.phase != PLAYING:
            is_even = views["total"][0] == 21 and self.rules.blackjack_pays == 1.5
            insurance = " even money?" if is_even else f" insurance for ${money(bet / 2)}?"
            question += insurance if INSURANCE in legal else " surrender before the dealer looks?"
            offered = {"y": legal[-1], "n": Action.STAND}
            words = {"y": "yes", "n": "no"}
            default = "n"
        while (key := self.screen.choose(question, words | {ADVICE: "advice"}, default)) == ADVICE:
            self._advise(views)
        self.screen.clear_messages()
        if self.options.coach.corrects:
            self._correct(offered[key], bet, views)
        return offered[key]

    def _player_view(self, views: Array) -> Array:
        """The view of the person whose turn it is, who may have several spots."""
        table, view = self.table.state, views.copy()
        for value in face_down_draws(table):
            view["unseen"][0, value - 1] += 1
        for other in self._visible_seats(int(table.turn))[:-1]:
            for value in filter(None, table.seats[other].down):
                view["unseen"][0, value - 1] -= 1
        return view

    def _values(self, views: Array) -> PlayValues:
        table = self.table.state
        values = play_values(self.rules, self._player_view(views))
        own_seats = self._visible_seats(int(table.turn))
        is_hinted = any(
            table.seats[place].down[0] for place in set(range(table.turn)) - set(own_seats)
        )
        return values._replace(exact=values.exact and not is_hinted)

    def _advise(self, views: Array) -> None:
        (values, exact), before_peek = self._values(views), self.table.state.phase != PLAYING
        best, chart = next(iter(values)), int(basic_strategy(self.rules).decide(views)[0])
        chart_remark = (
            "as the chart does"
            if best == chart
            else f"though the chart says {play_name(chart, before_peek)}"
        )
        self.screen.say(
            f"Advice: {play_name(best, before_peek)}, {chart_remark}. "
            + (
                "Values for the cards still unseen:"
                if exact
                else "Not exact, as cards are few or face down:"
            ),
            "green",
        )
        self.screen.say(
            "  ".join(
                f"{play_name(play, before_peek)} {value:+.1%}" for play, value in values.items()
            )
        )

    def _correct_bets(self, seated: list[tuple[Spot, Fraction]]) -> None:
        due = self.options.coach.bet(self.rules, self.table.views(0))
        if due is not None and any(
            abs(bet - due) > 0.005 for spot, bet in seated if not spot.owner.autoplayer
        ):
            count = self.options.coach.count_for_bets(self.rules, self.table.views(0))
            says = f"${due:,.2f}" if due else "sit out"
            self.screen.notify(f"Coach: the ramp says {says}, at {count}.", "magenta")

    def _correct(self, played: Action, bet: Fraction, views: Array) -> None:
        (values, exact), coach = self._values(views), self.options.coach
        right, before_peek = next(iter(values)), self.table.state.phase != PLAYING
        if standard := coach.strategy(self.rules):
            right = Action(standard.decide(self._player_view(views))[0])
        loss = max(values[right] - values[played], 0.0)
        if played == right or (loss <= _MIN_REPORTED_LOSS and not standard):
            return
        coach.mistakes, coach.cost = coach.mistakes + 1, coach.cost + loss * bet
        should = play_name(right, before_peek)
        verdict = f"the {coach.standard} says {should}" if standard else f"{should} was better"
        cost = "cost" if exact else "cost about"
        self.screen.notify(
            f"Coach: {verdict}. To {play_name(played, before_peek)} {cost} "
            f"{loss:.1%} of the bet, ${loss * bet:,.2f}.",
            "magenta",
        )

    def _pay(self) -> None:
        for place, (spot, bet) in enumerate(self.picture.seated):
            due = bet * exact_fraction(profit_in_view(self.table.state, place))
            spot.owner.money += due - self._paid[spot]
            self._paid[spot] = due

    def _finish_round(self) -> None:
        self.rounds += 1
        results: dict[Person, Fraction] = {}
        for spot, result in self._paid.items():
            person, spot.result = spot.owner, result
            person.won, person.lost = person.won + (result > 0), person.lost + (result < 0)
            person.pushed += not result
            results[person] = results.get(person, Fraction(0)) + result
        self._update_scene()
        if not self.screen.is_live:
            self.screen.show()
        message = ["Dealer has blackjack."] if dealer_has_natural(self.table.state) else []
        for person, result in results.items():
            outcome = f"{'won' if result > 0 else 'lost'} ${money(abs(result))}"
            message.append(f"{person.name} {outcome if result else 'broke even'}.")
        self.screen.say(" ".join(message))
        for person in results:
            if not self.can_play(person):
                self.screen.say(f"{person.name} is out: too little is left for a bet.", "red")
        self._quiz()
        if self._only_computer_players():
            self._pause(ROUND_PAUSE)
            if self.screen.is_live:
                self.screen.show()

    def _quiz(self) -> None:
        coach = self.options.coach
        if not coach.quiz_every or self.rounds % coach.quiz_every:
            return
        count = coach.running_count(self.rules, self.table.views(0))
        question = f"What is the {coach.system.name} running count?"
        right = (
            abs(
                self.screen.ask(question, lambda text: as_float("a count", text, -9999, 9999))
                - count
            )
            < 0.01
        )
        coach.quiz_questions += 1
        coach.quiz_correct += right
        self.screen.say(
            f"{'Right' if right else 'No'}: it is {count:+g}.", "green" if right else "red"
        )

    def _only_computer_players(self) -> bool:
        return all(person.autoplayer for person in self.people if self.can_play(person))

    def _visible_seats(self, place: int) -> list[int]:
        """The seats whose face-down cards the person at `place` has looked at so far."""
        owners = [spot.owner for spot, _ in self.picture.seated]
        if owners[place].autoplayer and not self._only_computer_players():
            return []
        return [other for other in range(place + 1) if owners[other] is owners[place]]

    def _update_scene(self, upto: int | None = None, viewer: int | None = None) -> None:
        table = self.table.state
        viewers = self._visible_seats(int(table.turn) if viewer is None else viewer)
        self.picture.scene = scene_of(table, viewers, upto, game=True)
        self.picture.cards_left = self.picture.scene.cards_left or 0

    def _animate(self, start: int, seconds: float) -> None:
        """Show the cards from `start` on, one at a time."""
        table = self.table.state
        if self.screen.is_live and not (self.options.instant_deal or self.options.no_pauses):
            for upto in range(start + 1, table.position - table.round_start):
                self._update_scene(upto)
                self.screen.pause(seconds)

    def _pause(self, seconds: float) -> None:
        self.screen.pause(0 if self.options.no_pauses else seconds)

    def _summary(self) -> list[str]:
        lines = [f"Rounds played: {self.rounds}"]
        if self.table.state.phase >= INSURING:
            lines.append("The unfinished round does not count.")
            for spot, paid in self._paid.items():
                spot.owner.money -= paid
        for person in self.people:
            lines.append(
                f"{person.name}: won {person.won}, lost {person.lost}, pushed "
                f"{person.pushed}; net {money(person.money - person.start, signed=True)}, "
                f"leaving {money(person.money)}"
            )
        return lines + self.options.coach.summary()
