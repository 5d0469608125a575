"""`compare`: several policies at one table, graded and simulated."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from bj_gym._inputs.errors import InputError, slug
from bj_gym._inputs.values import as_int
from bj_gym._system.frames import Records, frame_of, records_html
from bj_gym._system.version import __version__
from bj_gym.config import read_config
from bj_gym.evaluation.exact.grading import Grade, exact_grade
from bj_gym.evaluation.exact.value_fit import ValueFit, value_fit
from bj_gym.evaluation.leads import BASIC, Lead, is_same_player, lead_over_basic, verdict
from bj_gym.evaluation.learned_indices import LearnedIndex, learned_indices
from bj_gym.evaluation.results import Z95
from bj_gym.evaluation.rollout.bankroll_paths import Paths, bankroll_paths
from bj_gym.evaluation.rollout.simulation import (
    DEFAULT_BANKROLL,
    Progress,
    SimulationConfig,
    play_paired,
    play_rounds,
)
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.seeds import OverSeeds, check_seeds, over_seeds
from bj_gym.evaluation.shoes.grading import (
    ShoeGrade,
    StoppingRule,
    grade_shoes,
    read_sampling_config,
)
from bj_gym.evaluation.shoes.sampling import SamplingConfig
from bj_gym.evaluation.shoes.totals import ShoeProgress
from bj_gym.loading.binding import bind_together, check_bets_taken
from bj_gym.loading.options import EnvKwargs, PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import Rules, RulesSource, rules_name
from bj_gym.solver.solution import solve
from bj_gym.strategy.chart import basic_strategy
from bj_gym.wagers import Bets, read_bets

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_MISTAKES = 10
ROUNDS = 500_000
PolicyOrSeeds: TypeAlias = PolicySource | Sequence[PolicySource]


@dataclass(frozen=True)
class Entry:
    """One policy of a comparison.

    Attributes:
        name: the policy's, with its position added if another entry has the same name.
        bets: those that it may place.
        over_basic: its `Lead` over basic strategy, with as little noise as its kind allows.
        simulation: what it won in real money.
        lead: its `Lead` in real money over the first policy; None for the first. Both play
            the same cards, unless the first has a memory.
        grade: with its costliest mistakes only; None where `grade` refuses the policy.
        training: a run's settings, seconds and regret curve.
        indices: for a policy that varies its bet, the counts at which its plays change.
        paths: for such a policy, some paths of its bankroll.
        value_fit: for a PPO or DQN run, the `bias` and `rmse` of its value estimates.
        shoe_grade: its `grade_shoe`, if that was asked for.
    """

    name: str
    bets: tuple[float, ...]
    over_basic: Lead
    simulation: Simulation
    lead: Lead | None
    grade: Grade | None
    training: dict[str, Any] | None
    indices: tuple[LearnedIndex, ...]
    paths: Paths | None
    value_fit: ValueFit | None
    shoe_grade: ShoeGrade | None = None


@dataclass(frozen=True)
class Seeds:
    """One algorithm's entries, and how their figures vary; None where any of them lacks one."""

    name: str
    entries: tuple[str, ...]
    over_basic: OverSeeds | None
    ev: OverSeeds | None
    regret: OverSeeds | None
    lead: OverSeeds | None
    shoe_regret: OverSeeds | None


@dataclass(frozen=True)
class Comparison:
    """Several policies, side by side. It also holds the arguments that `compare` was given.

    Attributes:
        verdict: one sentence on who is best, or that the difference is within its error.
        shuffle: when the shoe was shuffled, which like the rules was the same for every policy.
        basic_bet: the flat bet of the basic-strategy player from whom `over_basic` is measured.
        optimal_ev: the value of perfect play in a round off a fresh shoe.
        entries: an `Entry` for each policy.
        seeds: for each list of policies, its `over_basic`, `ev`, `regret`, `lead` and
            `shoe_regret` over the seeds. Each of those has `each`, `mean` and a 95% `interval`, by
            Student's t.
    """

    rules: Rules
    rounds: int
    seed: int
    other_players: int
    shuffle: str
    basic_bet: float
    verdict: str
    optimal_ev: float
    entries: tuple[Entry, ...]
    seeds: tuple[Seeds, ...] = ()
    version: str = __version__

    def to_frame(self) -> "DataFrame":
        """A row for each policy, with its main figures."""
        return frame_of(map(_main_figures, self.entries)).set_index("policy")

    def _repr_html_(self) -> str:
        rows = [_main_figures(entry) for entry in self.entries]
        return records_html(rows, f"{rules_name(self.rules)}: {self.verdict}")


def _main_figures(entry: Entry) -> dict[str, Any]:
    row: dict[str, Any] = {"policy": entry.name, "regret": entry.grade and entry.grade.regret}
    row["over_basic"], row["over_basic_stderr"] = entry.over_basic.ev, entry.over_basic.stderr
    for name in ("ev", "stderr", "sd", "mean_bet", "score", "n0", "risk_of_ruin"):
        row[name] = getattr(entry.simulation, name)
    for name in ("agreement", "weighted_agreement"):
        row[name] = getattr(entry.grade, name, None)
    row["lead"] = entry.lead.ev if entry.lead else None
    row["lead_stderr"] = entry.lead.stderr if entry.lead else None
    if entry.shoe_grade:
        for name in ("ev", "regret", "share"):
            row[f"shoe_{name}"] = getattr(entry.shoe_grade, name)
    return row


class Contender(NamedTuple):
    """One policy, or the seeds of one algorithm."""

    name: str | None
    sources: Sequence[PolicySource]
    is_seeds: bool = False


def compare(
    policies: Sequence[PolicyOrSeeds] | Mapping[str, PolicyOrSeeds],
    rules: RulesSource | None = None,
    rounds: int = ROUNDS,
    seed: int | None = 0,
    *,
    env_kwargs: EnvKwargs = None,
    bets: Bets = None,
    deterministic: bool = True,
    other_players: int | None = None,
    bankroll: float = DEFAULT_BANKROLL,
    progress: Progress | None = None,
    whole_shoe: bool = False,
    precision: float | None = None,
    shoe_progress: ShoeProgress | None = None,
) -> Comparison:
    """Say how several policies stand against basic strategy, and which of them is best.

    All play at one table. Its rules, shuffle and other players are those that you give; or else
    those of the trained policies, if they agree. If they do not, the comparison is refused.

    Arguments:
        policies: a list of them, or a mapping from names to them. A list in the place of one policy
            stands for one learner's seeds, which must be distinct, finished and otherwise alike.
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policies' own, or
            else stardust.
        rounds: how many each policy plays for real money, as a check. With fewer than about
            250,000, its lead over basic strategy is measured on fewer too.
        seed: the same seed gives the same result; None draws one.
        env_kwargs: the env arguments for the policies that do not know their own observations.
            Its `shuffle` holds for all.
        bets: for counting systems that are given by name; if None, all those that the agents
            may place.
        deterministic: False plays by the policy's chances, and not by its likeliest action.
        other_players: 0 to 6 seats that play basic strategy before each policy.
        bankroll: in minimum bets, for the risk of ruin and the bankroll's paths.
        progress: called with each number of rounds that is finished.
        whole_shoe: True adds each policy's `grade_shoe`.
        precision: the standard error that those reach.
        shoe_progress: their `progress`.

    Returns:
        A `Comparison`, with an entry for each policy.
    """
    sim_config = SimulationConfig.read(rounds, seed, bankroll)
    options = PolicyOptions(
        rules, env_kwargs, other_players=other_players, bets=bets, deterministic=deterministic
    )
    stopping_rule = StoppingRule(precision) if whole_shoe or precision else None
    return run_comparison(
        _contenders(policies), options, sim_config, progress, stopping_rule, shoe_progress
    )


def _contenders(policies: object) -> list[Contender]:
    if not isinstance(policies, Iterable) or isinstance(policies, str):
        policies = []
    named = policies.items() if isinstance(policies, Mapping) else ((None, p) for p in policies)
    contenders = []
    for key, given in named:
        name = None if key is None else str(key)
        if isinstance(given, str) or not isinstance(given, Sequence):
            contenders.append(Contender(name, [given]))
        else:
            as_int(f"the number of seeds of {name or 'a policy'}", len(given), 1, 1000)
            contenders.append(Contender(name, given, is_seeds=True))
    if not contenders:
        raise InputError("compare needs a list of policies, such as ['basic', 'random']")
    return contenders


def run_comparison(
    contenders: Sequence[Contender],
    options: PolicyOptions,
    sim_config: SimulationConfig,
    progress: Progress | None = None,
    stopping_rule: StoppingRule | None = None,
    shoe_progress: ShoeProgress | None = None,
) -> Comparison:
    """An `stopping_rule` asks for each policy's `grade_shoe` too."""
    players = bind_together([source for each in contenders for source in each.sources], options)
    first, basic = players[0], _basic_player(players[0], options)
    if not stopping_rule:
        check_bets_taken(players, options)
    groups = _named_groups(contenders, players, basic)
    offered = () if options.bets is None else read_bets(options.bets, first.rules)
    menu = sorted({*offered, *(bet for player in players for bet in player.bets)})
    ends = sorted({menu[0], menu[-1]})
    sampling_config = (
        read_sampling_config(first, ends, sim_config.seed, stopping_rule) if stopping_rule else None
    )
    entries: list[Entry] = []
    seeds, standings = [], {}
    for contender, (name, group) in zip(contenders, groups.items(), strict=True):
        for player in group:
            rival = (first, entries[0].simulation) if entries else None
            entry = _entry(player, basic, rival, sim_config, progress)
            if sampling_config:
                entry = replace(
                    entry, shoe_grade=_short_shoe_grade(player, sampling_config, shoe_progress)
                )
            entries.append(entry)
        own = entries[-len(group) :]
        if contender.is_seeds:
            seeds.append(_seeds(name, own))
            standings[name] = _mean_lead(own)
        elif not is_same_player(group[0], basic):
            standings[name] = own[0].over_basic
    return Comparison(
        rules=first.rules,
        rounds=sim_config.rounds,
        seed=sim_config.seed,
        other_players=first.config.other_players,
        shuffle=first.config.shuffle,
        basic_bet=basic.bets[0],
        verdict=verdict(standings),
        optimal_ev=solve(first.rules).ev,
        entries=tuple(entries),
        seeds=tuple(seeds),
    )


def _basic_player(player: BoundPolicy, options: PolicyOptions) -> BoundPolicy:
    """The yardstick: the player that "basic" would be, if it were listed beside `player`."""
    table = {name: getattr(player.config, name) for name in ("rules", "shuffle", "other_players")}
    if bets := (options.env_kwargs or {}).get("bets"):
        table |= {"bets": bets, "episode": "round"}
    return basic_strategy(player.rules).bound_to(read_config(table))


def _mean_lead(entries: list[Entry]) -> Lead:
    """Its error covers both the scatter of the seeds and the cards that they all were dealt."""
    leads = [entry.over_basic for entry in entries]
    spread = over_seeds([lead.ev for lead in leads])
    of_seeds, of_cards = (spread.interval[1] - spread.mean) / Z95, max(x.stderr for x in leads)
    return Lead.of(spread.mean, math.hypot(of_seeds, of_cards), leads[0].method)


def _named_groups(
    contenders: Sequence[Contender], players: Sequence[BoundPolicy], basic: BoundPolicy
) -> dict[str, list[BoundPolicy]]:
    """Each contender's players. No two contenders, and no two players, have the same name."""
    taken, rest = Counter(player.name for player in players), iter(players)
    groups = [list(islice(rest, len(each.sources))) for each in contenders]
    names: list[str] = []
    for (name, sources, is_seeds), group in zip(contenders, groups, strict=True):
        if is_seeds:
            check_seeds([player.source for player in group])
        elif not name and taken[group[0].name] > 1 and isinstance(sources[0], str | PathLike):
            name = fspath(sources[0])
        name = name or group[0].name
        poses_as_basic = slug(name) == slug(BASIC) and not is_same_player(group[0], basic)
        names.append(f"{name} #{len(names) + 1}" if poses_as_basic else name)

    def members(place: int) -> list[str]:
        seeds = range(len(groups[place])) if contenders[place].is_seeds else ()
        return [f"{names[place]} {seed}" for seed in seeds]

    while True:
        used = [[name, *members(place)] for place, name in enumerate(names)]
        times = Counter(name for own in used for name in own)
        clashing = [place for place, own in enumerate(used) if any(times[x] > 1 for x in own)]
        if not clashing:
            break
        for place in clashing:
            names[place] += f" #{place + 1}"
    return {
        name: [replace(p, name=n) for p, n in zip(group, members(place) or [name], strict=True)]
        for place, (name, group) in enumerate(zip(names, groups, strict=True))
    }


def _real_money(
    player: BoundPolicy,
    rival: tuple[BoundPolicy, Simulation] | None,
    sim_config: SimulationConfig,
    progress: Progress | None,
) -> tuple[Simulation, Lead | None]:
    """What a player wins, and its lead over a rival who has already played."""
    if rival is None:
        return play_rounds(player, sim_config, progress), None
    first, won = rival
    if first.remembers:  # It must meet its own shoes whole, and cannot play copies of rounds.
        own = play_rounds(player, sim_config, progress)
        return own, Lead.of(own.ev - won.ev, math.hypot(own.stderr, won.stderr), "real money")
    own, lead = play_paired(player, first, sim_config, progress)
    assert lead
    return own, Lead.of(lead.ev, lead.stderr, "real money")


def _entry(
    player: BoundPolicy,
    basic: BoundPolicy,
    rival: tuple[BoundPolicy, Simulation] | None,
    sim_config: SimulationConfig,
    progress: Progress | None,
) -> Entry:
    own, lead = _real_money(player, rival, sim_config, progress)
    graded, varies = _short_grade(player), len(set(player.bets)) > 1
    return Entry(
        player.name,
        player.bets,
        lead_over_basic(player, basic, graded, sim_config),
        own,
        lead,
        graded,
        player.source.run,
        learned_indices(player) if varies and graded else (),
        bankroll_paths(player, sim_config.seed, sim_config.rounds) if varies else None,
        value_fit(player),
    )


def _short_shoe_grade(
    player: BoundPolicy, sampling_config: SamplingConfig, progress: ShoeProgress | None
) -> ShoeGrade:
    found = grade_shoes(player, sampling_config, progress)
    if found.interrupted:
        raise KeyboardInterrupt
    return replace(found, mistakes=Records(found.mistakes[:MAX_MISTAKES]))


def _seeds(name: str, entries: list[Entry]) -> Seeds:
    def spread(part: str, figure: str) -> OverSeeds | None:
        parts = [getattr(entry, part) for entry in entries]
        return over_seeds([getattr(each, figure) for each in parts]) if all(parts) else None

    return Seeds(
        name,
        tuple(entry.name for entry in entries),
        over_basic=spread("over_basic", "ev"),
        ev=spread("simulation", "ev"),
        regret=spread("grade", "regret"),
        lead=spread("lead", "ev"),
        shoe_regret=spread("shoe_grade", "regret"),
    )


def _short_grade(player: BoundPolicy) -> Grade | None:
    graded = exact_grade(player)
    return graded and replace(graded, mistakes=Records(graded.mistakes[:MAX_MISTAKES]))
