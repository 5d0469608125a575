"""Parses and validates an env's arguments. Envs and policies share the resulting config."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from bj_gym._inputs.errors import InputError, UnknownArgumentError, short_repr, slug, unknown
from bj_gym._inputs.values import (
    Reader,
    as_bool,
    as_choice,
    as_float,
    one_of,
    optional,
    whole,
)
from bj_gym.game.casino_pools import load_casinos
from bj_gym.game.counting import HI_LO, CountSystem, load_count
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import DEFAULT_BETS, env_id_for, read_bets

FORMS = ("vector", "dict", "discrete")
RENDER_MODES = ("ansi", "human", "rgb_array")
MAX_SEATS = 7
MAX_BANKROLL = 1e12
MAX_SESSION = 10**6
UTILITIES = ("linear", "log", "goal")


def _argument(default: Any, read: Reader, changes: str = "", *, bets: bool = False) -> Any:
    """Declare an env argument.

    `changes` is "observation" if it adds to what a policy observes, "form" if it changes how that
    is shown, and "game" if it changes the episodes in another way that a policy depends on. `bets`
    marks an argument that only the betting env takes.
    """
    return field(default=default, metadata={"read": read, "changes": changes, "bets": bets})


def _count(name: str, value: Any) -> CountSystem | None:
    return None if value is None or slug(value) == "none" else load_count(value)


def _render_mode(name: str, value: Any) -> str | None:
    return as_choice(name, value, RENDER_MODES) if value else None


def _with_the_bets(name: str, value: Any) -> Any:
    """Leave a value to `_read_betting`, because its limits depend on other arguments."""
    return value


@dataclass(frozen=True)
class EnvConfig:
    """The validated arguments of `BlackjackEnv` or `BettingEnv`, as made by `read_config`."""

    casinos: tuple[Rules, ...]
    observation: str = _argument("vector", one_of(*FORMS), "form")
    count: CountSystem | None = _argument(HI_LO, _count, "observation")
    composition: bool = _argument(False, as_bool, "observation")
    show_cards: bool = _argument(False, as_bool, "observation")
    observe_rules: bool = _argument(False, as_bool, "observation")
    episode: str = _argument("round", one_of("round", "shoe"), "game")
    shuffle: str = _argument("cut-card", one_of("cut-card", "round"), "game")
    reward: str = _argument("payout", one_of("payout", "expected"))
    on_illegal: str = _argument("stand", one_of("stand", "raise"))
    other_players: int = _argument(0, whole(0, MAX_SEATS - 1))
    render_mode: str | None = _argument(None, _render_mode)
    bets: tuple[float, ...] = _argument((), _with_the_bets, "form", bets=True)
    bankroll: float | None = _argument(None, _with_the_bets, "game", bets=True)
    utility: str = _argument("linear", one_of(*UTILITIES), bets=True)
    goal: float | None = _argument(None, _with_the_bets, "game", bets=True)
    rounds: int | None = _argument(None, optional(whole(1, MAX_SESSION)), "game", bets=True)

    @property
    def rules(self) -> Rules:
        """The rules of the first casino."""
        return self.casinos[0]

    @property
    def dealt(self) -> tuple[Rules, ...]:
        """The rules by which each casino's shoe is dealt, once `shuffle` is applied.

        Observations still show the unmodified rules in `casinos`.
        """
        if self.shuffle == "round":
            return tuple(replace(rules, penetration=0) for rules in self.casinos)
        return self.casinos

    @property
    def starts_from_full_shoe(self) -> bool:
        """Whether every round starts from a full shoe, with no other cards in view."""
        (rules,) = self.dealt
        shows_burn = rules.show_burn and rules.burn_cards
        return rules.infinite or not (rules.penetration or self.other_players or shows_burn)

    @property
    def regret_label(self) -> str:
        """The name of the exact regret, which covers only the first round if later ones differ."""
        is_every_round = all(rules.infinite or not rules.penetration for rules in self.dealt)
        return "regret" if is_every_round and not self.other_players else "first-round regret"

    @property
    def hides_cards(self) -> bool:
        """Whether other players hold face-down cards, which their plays give hints about."""
        return bool(self.other_players) and any(
            not (rules.face_up or rules.infinite) for rules in self.casinos
        )

    def check_hides_no_cards(self, what: str) -> None:
        if self.hides_cards:
            raise InputError(
                f"{what} cannot account for what other players' plays reveal about their "
                "face-down cards; "
                "use simulate, or set face_up=true"
            )

    @property
    def decks(self) -> int:
        """The largest number of decks in any casino."""
        return max(rules.deck_count for rules in self.casinos)

    @property
    def seats(self) -> int:
        return 1 + self.other_players

    @property
    def whole_shoe(self) -> bool:
        return self.episode == "shoe"

    @property
    def env_id(self) -> str:
        return env_id_for(self.bets)

    @property
    def kwargs(self) -> dict[str, Any]:
        """The `gym.make` arguments that determine the game and the observations."""
        result: dict[str, Any] = {
            "rules": self.casinos if len(self.casinos) > 1 else self.rules,
            "observation": self.observation,
            "count": self.count.source if self.count else None,
            "composition": self.composition,
            "episode": self.episode,
        }
        always = result.keys() | {"bets", "bankroll"}
        changed = self._changed(
            name for name in _changing("observation", "game") if name not in always
        )
        result |= {name: value for name, value in changed.items() if name in PLAY_ARGUMENTS}
        if self.bets:
            result |= {"bets": self.bets, "bankroll": self.bankroll} | changed
        if self.rounds:
            del result["episode"]
        return result

    @property
    def all_kwargs(self) -> dict[str, Any]:
        """`kwargs`, plus every other argument that differs from its default."""
        return self.kwargs | self._changed(_changing(""))

    def _changed(self, names: Iterable[str]) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in names}
        return {name: value for name, value in values.items() if value != getattr(EnvConfig, name)}


_DECLARED = {spec.name: spec.metadata for spec in fields(EnvConfig) if spec.metadata}


def _changing(*aspects: str) -> tuple[str, ...]:
    return tuple(name for name, declared in _DECLARED.items() if declared["changes"] in aspects)


BETTING_ARGUMENTS = tuple(name for name, declared in _DECLARED.items() if declared["bets"])
PLAY_ARGUMENTS = ("rules", *(name for name in _DECLARED if name not in BETTING_ARGUMENTS))
FEATURE_ARGUMENTS = _changing("observation")
"""The arguments that add to what a policy observes."""
OBSERVATION_ARGUMENTS = _changing("observation", "form")
"""The arguments that determine the layout and meaning of an observation."""


def read_config(arguments: Mapping[str, Any], *, betting: bool | None = None) -> EnvConfig:
    """Validate env arguments and return their config.

    `betting` selects the betting env or the flat-bet env. If None, it is inferred from the
    arguments.
    """
    if betting is None:
        betting = any(name in arguments for name in BETTING_ARGUMENTS)
    check_arguments(arguments, PLAY_ARGUMENTS + BETTING_ARGUMENTS if betting else PLAY_ARGUMENTS)
    if betting and arguments.get("episode") is None:
        arguments = {name: value for name, value in arguments.items() if name != "episode"}
    casinos = load_casinos(arguments.get("rules", "stardust"))
    values = {
        name: declared["read"](name, arguments[name])
        for name, declared in _DECLARED.items()
        if name in arguments
    }
    if betting:
        values |= _read_betting(values, casinos)
    config = EnvConfig(casinos, **values)
    _check(config)
    return config


def _read_betting(arguments: Mapping[str, Any], casinos: tuple[Rules, ...]) -> dict[str, Any]:
    strictest = min(casinos, key=lambda rules: rules.max_bet / rules.min_bet)
    bets = read_bets(arguments.get("bets", DEFAULT_BETS), strictest)
    bankroll = arguments.get("bankroll")
    if bankroll is not None:
        bankroll = as_float("bankroll, in minimum bets,", bankroll, min(bets), MAX_BANKROLL)
    goal, rounds = arguments.get("goal"), arguments.get("rounds")
    if goal is not None:
        goal = as_float("goal, in minimum bets,", goal, 1, MAX_BANKROLL)
        if bankroll is None or goal <= bankroll:
            raise InputError(f"a goal of {goal:g} needs a bankroll below it, such as half of it")
    if rounds and "episode" in arguments:
        raise InputError("with rounds, an episode is a session; leave episode out")
    episode = "session" if rounds else arguments.get("episode", "shoe")
    return {"bets": bets, "bankroll": bankroll, "goal": goal, "episode": episode}


def _check(config: EnvConfig) -> None:
    if config.whole_shoe:
        for rules in config.casinos:
            rules.require_finite_shoe("episode='shoe' (unlike 'round')")
    if config.show_cards and not config.whole_shoe:
        raise InputError(
            "show_cards needs episode='shoe', because the cards of earlier rounds "
            "matter only in an episode that lasts a whole shoe"
        )
    if config.utility == "log" and config.bankroll is None:
        raise InputError("utility='log' needs a bankroll, such as bankroll=200")
    if config.utility == "goal" and (config.goal is None or config.reward == "expected"):
        raise InputError("utility='goal' needs a goal, such as goal=40, and reward='payout'")
    if config.utility == "log" and config.reward == "expected":
        raise InputError(
            "utility='log' needs reward='payout': the log of a mean is not the mean of the log"
        )


def check_arguments(given: Iterable[str], known: Collection[str]) -> None:
    unknown_names = [name for name in given if name not in known]
    if unknown_names:
        advice = unknown("env argument", unknown_names[0], sorted(known))
        raise UnknownArgumentError(
            f"{advice} (unexpected keyword argument {short_repr(unknown_names[0])})"
        )
