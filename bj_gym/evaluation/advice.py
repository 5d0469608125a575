"""What a policy observes, and the advice tables that are therefore its fair rivals."""

from dataclasses import dataclass, replace

from bj_gym.evaluation.leads import table_config
from bj_gym.game.counting import HI_LO, MIN_SPREAD, SYSTEMS, CountSystem
from bj_gym.game.env_config import EnvConfig
from bj_gym.policy.bound import SOLVER_COST, BoundPolicy
from bj_gym.strategy.counter import count_strategy

EVERY_CARD = "every card dealt"
STRONGEST_SYSTEM = SYSTEMS["hi-opt-2"]
"""On stardust, no built-in system is measurably better in play or, counting aces, in betting."""


@dataclass(frozen=True)
class Observed:
    """What a policy knows about the shoe, besides its own hand and the dealer's up card."""

    count: CountSystem | None = None
    counts_aces: bool = False
    cards: str = ""  # in words, whatever it knows that is more than a count

    def __str__(self) -> str:
        count = f"{self.count.title} count" if self.count else ""
        return ", ".join(filter(None, ("hand", count, "aces" * self.counts_aces, self.cards)))


def observed_by(player: BoundPolicy) -> Observed:
    config, table = player.config, player.table
    if table:
        system = table.count and (table.count.drifting or table.count)
        exact = system and replace(system, true_count="exact", rounding="floor")
        return Observed(exact, bool(table.bet_count))
    if player.cost == SOLVER_COST:
        return Observed(cards=EVERY_CARD)
    if player.source.kind == "per_hand":
        return Observed(config.count, cards="the unseen cards")
    if not player.observes:
        return Observed()
    shares = "the unseen cards' shares" * config.composition
    return Observed(config.count, cards=EVERY_CARD if config.show_cards else shares)


@dataclass(frozen=True)
class AdviceTable:
    """A counting system's table of plays, with all its indices, and its best choice of `bets`."""

    system: CountSystem
    bets: tuple[float, ...] = (1.0,)
    counts_aces: bool = False

    @property
    def observed(self) -> Observed:
        return Observed(self.system, self.counts_aces)

    @property
    def title(self) -> str:
        return f"{self.system.title} table{' with aces' * self.counts_aces}"

    def player(self, config: EnvConfig) -> BoundPolicy:
        """The table's player, at the table of `config`."""
        side_count = "aces" if self.counts_aces else None
        strategy = count_strategy(config.rules, self.system, bets=self.bets, side_count=side_count)
        return strategy.bound_to(table_config(config, None if self.bets == (1,) else self.bets))


def advice_tables(player: BoundPolicy) -> tuple[AdviceTable, ...]:
    """The tables that a policy is measured against, beginning with that of its own count.

    There are none if the policy observes nothing about the shoe, or if a count is of no use.
    """
    observed, (rules,) = observed_by(player), player.config.dealt
    if rules.infinite or not rules.penetration:
        return ()
    bets, tables = tuple(sorted(set(player.bets) - {0})), []
    if observed.count and observed.count.spread >= MIN_SPREAD:
        tables.append(AdviceTable(observed.count, bets))
    if observed.cards:
        tables = tables or [AdviceTable(HI_LO, bets)]
        tables.append(AdviceTable(STRONGEST_SYSTEM, bets, counts_aces=len(bets) > 1))
    return tuple(dict.fromkeys(tables))
