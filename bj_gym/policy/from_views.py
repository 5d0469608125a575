"""The adapter for memoryless policies that read `View` records, and not observations."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bj_gym._compiled.records import Array
from bj_gym.charts.table import PolicyTable
from bj_gym.game.env_config import EnvConfig
from bj_gym.observation.encoding import Encoding, Observation
from bj_gym.policy.bound import TABLE_COST, BoundPolicy


def from_views(
    choose: Callable[[Array], Array],
    label: Callable[[Observation, Encoding], Array],
    name: str,
    config: EnvConfig,
    bets: tuple[float, ...] = (1.0,),
) -> BoundPolicy:
    """Bind a function of views to an env.

    `choose` maps views to actions or probabilities. `label` does the same for encoded observations.
    """
    return BoundPolicy(
        name,
        config,
        env_bets=config.bets,
        own_bets=() if bets == (1,) else bets,
        decide=partial(_decide, choose),
        label=partial(_label, label),
        sees="" if config.rules.has_pairs else "it sees its hand and the up card",
    )


def from_table(table: PolicyTable, name: str, config: EnvConfig) -> BoundPolicy:
    """Bind a lookup table to an env. Counts use the env's number of decks, not the table's."""
    choose = partial(table.decide, decks=config.decks)
    policy = from_views(choose, table.read, name, config, table.bets)
    return replace(policy, table=table, count=table.bet_count or table.count, cost=TABLE_COST)


def _decide(choose: Callable[[Array], Array], views: Array, *_: object) -> tuple[Array, None]:
    return choose(views), None


def _label(
    label: Callable[[Observation, Encoding], Array],
    batch: Observation,
    encoding: Encoding,
    *_: object,
) -> tuple[Array, None]:
    return label(batch, encoding), None
