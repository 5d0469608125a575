"""Parses and validates an env's arguments. Envs and policies share the resulting config."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from bj_gym._inputs.errors import InputError, UnknownArgumentError, short_repr, slug, unknown
from bj_gym._inputs.values import Reader, as_bool, as_choice, as_float, as_int, one_of, whole
from bj_gym.game.counting import HI_LO, CountSystem, load_count
from bj_gym.game.pools import load_casinos
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import DEFAULT_BETS, env_id_for, read_bets

FORMS = ("vector", "dict", "discrete")
RENDER_MODES = ("ansi", "human", "rgb_array")
MAX_SEATS = 7
MAX_BANKROLL = 1e12
MAX_SESSION = 10**6
UTILITIES = ("linear", "log", "goal")


@dataclass(frozen=True)
class EnvConfig:
    """The validated arguments of `BlackjackEnv` or `BettingEnv`, as made by `read_config`."""

    casinos: tuple[Rules, ...]
    observation: str = "vector"
    count: CountSystem | None = HI_LO
    composition: bool = False
    show_cards: bool = False
    observe_rules: bool = False
    episode: str = "round"
    shuffle: str = "cut-card"
    reward: str = "payout"
    on_illegal: str = "stand"
    other_players: int = 0
    render_mode: str | None = None
    bets: tuple[float, ...] = ()  # empty in the env without bets
    bankroll: float | None = None
    utility: str = "linear"
    goal: float | None = None
    rounds: int | None = None  # If set, an episode is a session of this many rounds.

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
        result |= self._changed("show_cards", "observe_rules", "shuffle")
        if self.bets:
            result |= {"bets": self.bets, "bankroll": self.bankroll} | self._changed(
                "goal", "rounds"
            )
        if self.rounds:
            del result["episode"]
        return result

    @property
    def all_kwargs(self) -> dict[str, Any]:
        """`kwargs`, plus every other argument that differs from its default."""
        others = "reward", "on_illegal", "other_players", "render_mode", "utility"
        return self.kwargs | self._changed(*others)

    def _changed(self, *names: str) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in names}
        return {name: value for name, value in values.items() if value != getattr(EnvConfig, name)}


def _count(name: str, value: Any) -> CountSystem | None:
    return None if value is None or slug(value) == "none" else load_count(value)


def _render_mode(name: str, value: Any) -> str | None:
    return as_choice(name, value, RENDER_MODES) if value else None


_READERS: dict[str, Reader] = {
    "observation": one_of(*FORMS),
    "count": _count,
    "composition": as_bool,
    "show_cards": as_bool,
    "observe_rules": as_bool,
    "episode": one_of("round", "shoe"),
    "shuffle": one_of("cut-card", "round"),
    "reward": one_of("payout", "expected"),
    "on_illegal": one_of("stand", "raise"),
    "other_players": whole(0, MAX_SEATS - 1),
    "render_mode": _render_mode,
}
PLAY_ARGUMENTS = ("rules", *_READERS)
OBSERVATION_ARGUMENTS = "observation", "count", "composition", "show_cards", "observe_rules", "bets"
"""The arguments that determine the layout and meaning of an observation."""
BETTING_ARGUMENTS = ("bets", "bankroll", "utility", "goal", "rounds")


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
        name: read(name, arguments[name]) for name, read in _READERS.items() if name in arguments
    }
    if betting:
        values = _read_betting(arguments, casinos) | values
    config = EnvConfig(casinos, **values)
    _check(config)
    return config


def _read_betting(arguments: Mapping[str, Any], casinos: tuple[Rules, ...]) -> dict[str, Any]:
    strictest = min(casinos, key=lambda rules: rules.max_bet / rules.min_bet)
    bets = read_bets(arguments.get("bets", DEFAULT_BETS), strictest)
    bankroll = arguments.get("bankroll")
    if bankroll is not None:
        bankroll = as_float("bankroll, in minimum bets,", bankroll, min(bets), MAX_BANKROLL)
    utility = as_choice("utility", arguments.get("utility", "linear"), UTILITIES)
    goal, rounds = arguments.get("goal"), arguments.get("rounds")
    if goal is not None:
        goal = as_float("goal, in minimum bets,", goal, 1, MAX_BANKROLL)
        if bankroll is None or goal <= bankroll:
            raise InputError(f"a goal of {goal:g} needs a bankroll below it, such as half of it")
    if rounds is not None:
        rounds = as_int("rounds", rounds, 1, MAX_SESSION)
        if "episode" in arguments:
            raise InputError("with rounds, an episode is a session; leave episode out")
    result = {
        "bets": bets,
        "bankroll": bankroll,
        "utility": utility,
        "goal": goal,
        "rounds": rounds,
    }
    return result | {"episode": "session" if rounds else "shoe"}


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
