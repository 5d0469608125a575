"""Sets up the engine's tables from an env's config and the options of `reset`."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from bj_gym._compiled.records import Array, copy_records, new_records
from bj_gym._inputs.errors import InputError, unknown
from bj_gym.config import EnvConfig
from bj_gym.engine.advance import fresh_odds
from bj_gym.engine.live import LiveTable
from bj_gym.engine.stacking import arrange, pick_cards
from bj_gym.engine.starts import START_KEYS, Start, read_start, start_at
from bj_gym.engine.state import new_tables
from bj_gym.envs.stepping import NO_ACTION, TAKE_OVER, StepConfig
from bj_gym.observation.encoding import encoding_of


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


def read_options(config: EnvConfig, options: Mapping[str, Any] | None) -> list[int] | Start | None:
    """Parse `reset`'s options into cards to stack, a state to start from, or None."""
    given = {key: value for key, value in (options or {}).items() if value is not None}
    known = ("cards", *START_KEYS, "reset_mask", "minari_autoseed")
    for key in given.keys() - known:
        warnings.warn(f"{unknown('reset option', key, known[:-1])}", stacklevel=4)
    starts = given.keys() & START_KEYS
    if not starts and "cards" not in given:
        return None
    if len(config.casinos) > 1:
        raise InputError("cards can be chosen only in an env with one set of rules")
    if not starts:
        return pick_cards(given["cards"], config.rules)
    if "cards" in given or config.other_players:
        raise InputError(f"the option {min(starts)} cannot go with cards, or with other players")
    return read_start(given, config.rules)


def set_up(config: EnvConfig, tables: Array, request: list[int] | Start | None) -> int:
    """Prepare one table for a reset. Returns the pseudo-action `NO_ACTION` or `TAKE_OVER`."""
    if isinstance(request, Start):
        starts_at_bet = config.bets and not (request.hand or request.up)
        bet = None if starts_at_bet else min(config.bets, default=1.0)
        # Work on a copy, so that an impossible request leaves the table unchanged.
        scratch = copy_records(tables)
        start_at(LiveTable(scratch), config.rules, request, encoding_of(config).counters, bet)
        tables.view(np.uint8)[:] = scratch.view(np.uint8)
        return TAKE_OVER
    if request is not None:
        arrange(tables[0], request)
    return NO_ACTION
