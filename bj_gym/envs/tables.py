"""Sets up the engine's tables from an env's config and the options of `reset`."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.errors import InputError, unknown
from bj_gym.engine.advance import fresh_odds
from bj_gym.engine.stacking import arrange, pick_cards
from bj_gym.engine.start_options import START_KEYS, read_start
from bj_gym.engine.start_states import start_at
from bj_gym.engine.state import new_tables
from bj_gym.envs.stepping import StepConfig
from bj_gym.game.env_config import EnvConfig
from bj_gym.observation.encoding import Encoding, encoding_of

Request = list[int] | bytes | None
"""What a reset asks for: cards to stack, the bytes of a `Start`, or nothing."""
_OPTIONS = "cards", *START_KEYS, "reset_mask", "minari_autoseed"


def tables_for(config: EnvConfig, count: int) -> Array:
    return new_tables(config.dealt[0], count, config.seats, expected=config.reward == "expected")


def step_configs(config: EnvConfig) -> Array:
    records, bets = new_records(StepConfig, len(config.casinos)), config.bets or (1,)
    records["rules"] = [new_tables(rules, 1, config.seats)["rules"][0] for rules in config.dealt]
    records["layout"] = encoding_of(config).layouts
    records["fresh_odds"] = list(map(fresh_odds, config.casinos))
    records["bets"][:, : len(bets)] = bets
    records["bet_count"], records["smallest_bet"] = len(config.bets), np.argmin(bets)
    records["bankroll"] = config.bankroll or math.inf
    records["log_utility"] = config.utility == "log"
    records["goal"], records["pays_goal"] = config.goal or math.nan, config.utility == "goal"
    records["rounds"], records["is_session"] = (
        config.rounds or 0,
        bool(config.rounds or config.goal),
    )
    records["whole_shoe"], records["shows_cards"] = config.whole_shoe, config.show_cards
    return records


def others_plays(config: EnvConfig) -> Array:
    """The other players' basic strategy for each casino. With no others, the solver is not run."""
    if not config.other_players:
        return np.zeros(0, np.int8)
    from bj_gym.strategy.chart import basic_strategy

    return np.concatenate([basic_strategy(rules).table.plays[0] for rules in config.casinos])


def read_options(encoding: Encoding, options: Mapping[str, Any] | None) -> Request:
    """Parse `reset`'s options into cards to stack, a state to start from, or None."""
    if not options:
        return None
    config, given = encoding.config, {key for key, value in options.items() if value is not None}
    for key in given.difference(_OPTIONS):
        warnings.warn(f"{unknown('reset option', key, _OPTIONS[:-1])}", stacklevel=4)
    starts = given.intersection(START_KEYS)
    if not starts and "cards" not in given:
        return None
    if len(config.casinos) > 1:
        raise InputError("cards can be chosen only in an env with one set of rules")
    if not starts:
        return pick_cards(options["cards"], config.rules)
    if "cards" in given or config.other_players:
        raise InputError(f"the option {min(starts)} cannot go with cards, or with other players")
    return read_start(options, encoding)


def set_up(encoding: Encoding, tables: Array, requests: Mapping[int, Request]) -> list[int]:
    """Prepare tables for a reset. Returns those whose round has begun, which need `TAKE_OVER`."""
    starts = {row: request for row, request in requests.items() if isinstance(request, bytes)}
    if starts:
        start_at(tables, np.array([*starts]), b"".join(starts.values()), encoding.counters)
    for row, request in requests.items():
        if isinstance(request, list):
            arrange(tables[row], request)
    return [*starts]
