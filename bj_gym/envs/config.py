"""The envs' arguments: checked once, here, for every adapter."""

import inspect
import math
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np

from bj_gym._compiled.records import Array, copy_records, new_records
from bj_gym._inputs.errors import (
    InputError,
    ReadOnlyError,
    UnknownArgumentError,
    shown,
    slug,
    unknown,
)
from bj_gym._inputs.values import as_bool, as_choice, as_float, as_int
from bj_gym.counting import CountSource, load_count
from bj_gym.engine.live import LiveTable
from bj_gym.engine.stacking import arrange, pick_cards
from bj_gym.engine.starts import START_KEYS, Start, read_start, start_at
from bj_gym.engine.state import MAX_SEATS, new_tables
from bj_gym.envs.stepping import NO_ACTION, TAKE_OVER, StepConfig
from bj_gym.observation.encoding import FORMS, Encoding
from bj_gym.observation.features import MAX_BANKROLL, Options
from bj_gym.pools import load_casinos
from bj_gym.rules import Rules, RulesSource
from bj_gym.wagers import DEFAULT_BETS, read_bets

RENDER_MODES = ("ansi", "human", "rgb_array")
METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 1}


class EnvConfig:
    """The arguments of `CasinoBlackjack-v0`, which `BlackjackEnv` describes."""

    def __init__(
        self,
        rules: RulesSource | Sequence[RulesSource] = "stardust",
        *,
        observation: str = "vector",
        count: CountSource | None = "hi-lo",
        composition: bool = False,
        show_cards: bool = False,
        observe_rules: bool = False,
        episode: str = "round",
        reward: str = "payout",
        on_illegal: str = "stand",
        other_players: int = 0,
        render_mode: str | None = None,
    ) -> None:
        self.casinos = load_casinos(rules)
        self.rules = self.casinos[0]
        system = None if count is None or slug(count) == "none" else load_count(count)
        options = Options(
            max(each.deck_count for each in self.casinos),
            system,
            as_bool("composition", composition),
            show_cards=as_bool("show_cards", show_cards),
            observe_rules=as_bool("observe_rules", observe_rules),
            casinos=self.casinos,
        )
        self.encoding = Encoding(as_choice("observation", observation, FORMS), options)
        self.whole_shoe = as_choice("episode", episode, ("round", "shoe")) == "shoe"
        for each in self.casinos if self.whole_shoe else ():
            each.need_a_shoe("episode='shoe' (unlike 'round')")
        if options.show_cards and not self.whole_shoe:
            raise InputError(
                "show_cards needs episode='shoe', or there would be nothing to remember"
            )
        self.expected = as_choice("reward", reward, ("payout", "expected")) == "expected"
        self.strict = as_choice("on_illegal", on_illegal, ("stand", "raise")) == "raise"
        self.seats = read_seats(other_players)
        self.render_mode = render_mode and as_choice("render_mode", render_mode, RENDER_MODES)
        self.log_utility = False

    @classmethod
    def arguments(cls) -> set[str]:
        known = {name for kind in (EnvConfig, cls) for name in inspect.signature(kind).parameters}
        return known - {"arguments"}

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "EnvConfig":
        """A set-up from keyword arguments, with the nearest match for an unknown one."""
        check_arguments(arguments, cls.arguments())
        return cls(**arguments)

    @property
    def kwargs(self) -> dict[str, Any]:
        """The arguments that say what a policy meets and sees, as they were read."""
        options = self.encoding.options
        found = {
            "rules": self.casinos if self.casinos[1:] else self.rules,
            "observation": self.encoding.form,
            "count": options.count and options.count.source,
            "composition": options.composition,
            "episode": "shoe" if self.whole_shoe else "round",
        }
        found |= {name: True for name in ("show_cards", "observe_rules") if getattr(options, name)}
        return found | (
            {"bets": options.bets, "bankroll": options.bankroll} if options.bets else {}
        )

    @property
    def counts_across_episodes(self) -> bool:
        shows_shoe = self.encoding.options.count or self.encoding.options.composition
        return bool(
            shows_shoe and self.rules.penetration and not (self.whole_shoe or self.rules.infinite)
        )

    def new_tables(self, count: int) -> Array:
        return new_tables(self.rules, count, self.seats, expected=self.expected)

    def new_step_configs(self) -> Array:
        configs, bets = new_records(StepConfig, len(self.casinos)), self.encoding.bets or (1,)
        configs["layout"], configs["bet_count"] = self.encoding.layouts, len(self.encoding.bets)
        configs["bets"][:, : len(bets)], configs["smallest_bet"] = bets, np.argmin(bets)
        configs["bankroll"] = self.encoding.options.bankroll or math.inf
        configs["log_utility"], configs["whole_shoe"] = self.log_utility, self.whole_shoe
        configs["shows_cards"] = self.encoding.options.show_cards
        configs["rules"] = [new_tables(each, 1, self.seats)["rules"][0] for each in self.casinos]
        return configs

    def others_plays(self) -> Array:
        return np.concatenate([others_plays(each, self.seats) for each in self.casinos])

    def read_options(self, options: Mapping[str, Any] | None) -> list[int] | Start | None:
        """What `reset` is asked for: cards to stack, a state to start from, or nothing."""
        given = {key: value for key, value in (options or {}).items() if value is not None}
        known = ("cards", *START_KEYS, "reset_mask", "minari_autoseed")
        for key in given.keys() - known:
            warnings.warn(f"{unknown('reset option', key, known[:-1])}", stacklevel=4)
        starts = given.keys() & START_KEYS
        if not starts and "cards" not in given:
            return None
        if self.casinos[1:]:
            raise InputError("cards can be chosen only in an env with one set of rules")
        if not starts:
            return pick_cards(given["cards"], self.rules)
        if "cards" in given or self.seats > 1:
            raise InputError(
                f"the option {min(starts)} cannot go with cards, or with other players"
            )
        return read_start(given, self.rules)

    def set_up(self, tables: Array, asked: list[int] | Start | None) -> int:
        """Prepare one table. Returns what begins its episode: `NO_ACTION` or `TAKE_OVER`."""
        if isinstance(asked, Start):
            bets = self.encoding.bets
            bet = None if bets and not (asked.hand or asked.up) else min(bets, default=1.0)
            trial = copy_records(tables)  # A request that cannot be met leaves the table as it was.
            start_at(LiveTable(trial), self.rules, asked, self.encoding.counters, bet)
            tables.view(np.uint8)[:] = trial.view(np.uint8)
            return TAKE_OVER
        if asked is not None:
            arrange(tables[0], asked)
        return NO_ACTION


class HasConfig:
    """An adapter. Its rules are compiled into its tables, so they can be read and not set."""

    config: EnvConfig

    @property
    def rules(self) -> Rules | tuple[Rules, ...]:
        return self.config.casinos if self.config.casinos[1:] else self.config.rules

    @rules.setter
    def rules(self, _: object) -> None:
        raise ReadOnlyError("an env keeps its rules; make another, with rules=...")

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """What `grade` and `simulate` need to know of the env that a model holds."""
        return self.config.kwargs


class BettingConfig(EnvConfig):
    """The arguments of `CasinoBlackjackBetting-v0`, which `BettingEnv` describes."""

    def __init__(
        self,
        rules: RulesSource | Sequence[RulesSource] = "stardust",
        *,
        bets: Sequence[float] | str = DEFAULT_BETS,
        bankroll: float | None = None,
        utility: str = "linear",
        episode: str = "shoe",
        **arguments: Any,
    ) -> None:
        super().__init__(rules, episode=episode, **arguments)
        strictest = min(self.casinos, key=lambda each: each.max_bet / each.min_bet)
        sizes, play = read_bets(bets, strictest), self.encoding
        if bankroll is not None:
            bankroll = as_float("bankroll, in minimum bets,", bankroll, min(sizes), MAX_BANKROLL)
        self.encoding = Encoding(play.form, replace(play.options, bets=sizes, bankroll=bankroll))
        self.log_utility = as_choice("utility", utility, ("linear", "log")) == "log"
        if self.log_utility and bankroll is None:
            raise InputError("utility='log' needs a bankroll, such as bankroll=200")
        if self.log_utility and self.expected:
            raise InputError(
                "utility='log' needs reward='payout': the log of a mean is not the mean of the log"
            )


def config_for(arguments: Mapping[str, Any]) -> EnvConfig:
    """The betting set-up if the arguments name any of its own, and else the plain one."""
    is_betting = arguments.keys() & {"bets", "bankroll", "utility"}
    return (BettingConfig if is_betting else EnvConfig).of(arguments)


def check_arguments(given: Iterable[str], known: Collection[str]) -> None:
    for name in set(given) - set(known):
        advice = unknown("env argument", name, sorted(known))
        raise UnknownArgumentError(f"{advice} (unexpected keyword argument {shown(name)})")


def shoe_seed(env: gymnasium.Env[Any, Any] | gymnasium.vector.VectorEnv[Any, Any, Any]) -> int:
    """The seed that Gymnasium reports for an env, which has none if it was given a generator."""
    seed = env.np_random_seed
    return int(env.np_random.integers(2**63)) if seed is None or seed < 0 else seed


def read_seats(other_players: object) -> int:
    return 1 + as_int("other_players", other_players, 0, MAX_SEATS - 1)


def others_plays(rules: Rules, seats: int) -> Array:
    """Basic strategy for the other players. A lone seat does not wait for the solver."""
    if seats == 1:
        return np.zeros(0, np.int8)
    from bj_gym.strategy.chart import basic_strategy

    return np.asarray(basic_strategy(rules).table.plays[0])
