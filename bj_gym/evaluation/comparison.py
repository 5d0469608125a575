"""`compare`: grade and simulate several policies under the same table conditions."""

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
from bj_gym.loading.binding import bind_together, check_bets_used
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
    """The results of one policy in a `Comparison`.

    Attributes:
        name: the policy's name. Its position is appended if another entry has the same name.
        bets: the bet sizes that the policy may place.
        over_basic: its `Lead` over basic strategy, measured by the least noisy method that applies.
        simulation: its simulated results, with the actual payouts.
        lead: its `Lead` over the first policy, from the actual payouts, or None for the first
            policy itself. Both play the same cards, unless the first policy has memory.
        grade: its exact `Grade`, with only the costliest mistakes. It is None if the policy cannot
            be graded exactly.
        training: for a run folder, the run's settings, training time and regret curve.
        indices: for a policy that varies its bet, the true counts at which its plays change.
        paths: for a policy that varies its bet, simulated trajectories of its bankroll.
        value_fit: for a PPO or DQN run, the `bias` and `rmse` of its value estimates.
        shoe_grade: the result of `grade_shoe`, if `whole_shoe` was requested.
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
    """One algorithm's metrics over its seeds. A metric is None if any seed lacks it."""

    name: str
    entries: tuple[str, ...]
    over_basic: OverSeeds | None
    ev: OverSeeds | None
    regret: OverSeeds | None
    lead: OverSeeds | None
    shoe_regret: OverSeeds | None


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. It also records the arguments that `compare` was given.

    Attributes:
        verdict: one sentence that names the best policy, or says that the difference is within the
            margin of error.
        shuffle: when the shoe was shuffled. Like the rules, this is the same for every policy.
        basic_bet: the flat bet of the basic-strategy player that `over_basic` is measured against.
        optimal_ev: the expected profit of optimal play in the first round of a shoe.
        entries: an `Entry` for each policy.
        seeds: for each policy given as a list of seeds, a summary of its `over_basic`, `ev`,
            `regret`, `lead` and `shoe_regret`. A summary has the value of every seed (`each`),
            their `mean`, and a 95% `interval` from Student's t distribution.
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
        """Return a pandas DataFrame with one row of main metrics for each policy."""
        return frame_of(map(_summary_row, self.entries)).set_index("policy")

    def _repr_html_(self) -> str:
        rows = [_summary_row(entry) for entry in self.entries]
        return records_html(rows, f"{rules_name(self.rules)}: {self.verdict}")


def _summary_row(entry: Entry) -> dict[str, Any]:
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
    """Compare several policies with basic strategy and with each other.

    All the policies play under the same rules, shuffle and number of other players. Any of these
    that you do not give is taken from the trained policies. If the trained policies disagree, an
    error is raised.

    Arguments:
        policies: a list of policies, or a mapping from names to policies. A nested list is treated
            as several seeds of one learner. The seeds must be distinct, finished, and trained with
            the same settings.
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policies'
            own rules, or those of the casino "stardust" if they have none.
        rounds: the number of rounds that each policy plays with the actual payouts, as a check.
            Below about 250,000, the lead over basic strategy is also measured on fewer rounds.
        seed: the random seed. The same seed gives the same result, and None picks one at random.
        env_kwargs: the env arguments for the policies that do not record their own. A `shuffle`
            given here applies to every policy.
        bets: the bet sizes for counting systems that are given by name. The default is all the bets
            that the agents may place.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.
        other_players: the number of other players, from 0 to 6. They play basic strategy and act
            before each policy.
        bankroll: the bankroll for the risk of ruin and the bankroll trajectories, in minimum bets.
        progress: a callback that is called after each batch, with the number of rounds in the
            batch.
        whole_shoe: if True, also run `grade_shoe` on each policy.
        precision: the `precision` argument of `grade_shoe`. Giving it implies `whole_shoe`.
        shoe_progress: the `progress` callback of `grade_shoe`.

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
    """Evaluate the contenders. With a `stopping_rule`, also grade each over whole shoes."""
    players = bind_together([source for c in contenders for source in c.sources], options)
    first, basic = players[0], _basic_player(players[0], options)
    if not stopping_rule:
        check_bets_used(players, options)
    groups = _named_groups(contenders, players, basic)
    offered = () if options.bets is None else read_bets(options.bets, first.rules)
    all_bets = sorted({*offered, *(bet for player in players for bet in player.bets)})
    bet_range = sorted({all_bets[0], all_bets[-1]})
    sampling_config = (
        read_sampling_config(first, bet_range, sim_config.seed, stopping_rule)
        if stopping_rule
        else None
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
        group_entries = entries[-len(group) :]
        if contender.is_seeds:
            seeds.append(_seeds(name, group_entries))
            standings[name] = _mean_lead(group_entries)
        elif not is_same_player(group[0], basic):
            standings[name] = group_entries[0].over_basic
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
    """Return the baseline: basic strategy, bound as if it were listed together with `player`."""
    table = {name: getattr(player.config, name) for name in ("rules", "shuffle", "other_players")}
    if bets := (options.env_kwargs or {}).get("bets"):
        table |= {"bets": bets, "episode": "round"}
    return basic_strategy(player.rules).bound_to(read_config(table))


def _mean_lead(entries: list[Entry]) -> Lead:
    """Average the seeds' leads over basic strategy.

    The error includes both the variation between seeds and the sampling error of the cards. All
    seeds are dealt the same cards, so the sampling error does not average out.
    """
    leads = [entry.over_basic for entry in entries]
    spread = over_seeds([lead.ev for lead in leads])
    seed_stderr, sampling_stderr = (
        (spread.interval[1] - spread.mean) / Z95,
        max(x.stderr for x in leads),
    )
    return Lead.of(spread.mean, math.hypot(seed_stderr, sampling_stderr), leads[0].method)


def _named_groups(
    contenders: Sequence[Contender], players: Sequence[BoundPolicy], basic: BoundPolicy
) -> dict[str, list[BoundPolicy]]:
    """Group the players by contender, and give every contender and player a unique name."""
    name_counts, remaining = Counter(player.name for player in players), iter(players)
    groups = [list(islice(remaining, len(contender.sources))) for contender in contenders]
    names: list[str] = []
    for (name, sources, is_seeds), group in zip(contenders, groups, strict=True):
        if is_seeds:
            check_seeds([player.source for player in group])
        elif not name and name_counts[group[0].name] > 1 and isinstance(sources[0], str | PathLike):
            name = fspath(sources[0])
        name = name or group[0].name
        poses_as_basic = slug(name) == slug(BASIC) and not is_same_player(group[0], basic)
        names.append(f"{name} #{len(names) + 1}" if poses_as_basic else name)

    def members(index: int) -> list[str]:
        seeds = range(len(groups[index])) if contenders[index].is_seeds else ()
        return [f"{names[index]} {seed}" for seed in seeds]

    while True:
        used = [[name, *members(index)] for index, name in enumerate(names)]
        uses = Counter(name for group_names in used for name in group_names)
        clashing = [
            index for index, group_names in enumerate(used) if any(uses[x] > 1 for x in group_names)
        ]
        if not clashing:
            break
        for index in clashing:
            names[index] += f" #{index + 1}"
    return {
        name: [replace(p, name=n) for p, n in zip(group, members(index) or [name], strict=True)]
        for index, (name, group) in enumerate(zip(names, groups, strict=True))
    }


def _simulate_against(
    player: BoundPolicy,
    rival: tuple[BoundPolicy, Simulation] | None,
    sim_config: SimulationConfig,
    progress: Progress | None,
) -> tuple[Simulation, Lead | None]:
    """Simulate a player, and measure its lead over a rival that has already been simulated."""
    if rival is None:
        return play_rounds(player, sim_config, progress), None
    first, rival_simulation = rival
    if first.remembers:  # A policy with memory needs whole shoes, so it cannot play copied rounds.
        simulation = play_rounds(player, sim_config, progress)
        return simulation, Lead.of(
            simulation.ev - rival_simulation.ev,
            math.hypot(simulation.stderr, rival_simulation.stderr),
            "real money",
        )
    simulation, lead = play_paired(player, first, sim_config, progress)
    assert lead
    return simulation, Lead.of(lead.ev, lead.stderr, "real money")


def _entry(
    player: BoundPolicy,
    basic: BoundPolicy,
    rival: tuple[BoundPolicy, Simulation] | None,
    sim_config: SimulationConfig,
    progress: Progress | None,
) -> Entry:
    simulation, lead = _simulate_against(player, rival, sim_config, progress)
    graded, varies_bet = _short_grade(player), len(set(player.bets)) > 1
    return Entry(
        player.name,
        player.bets,
        lead_over_basic(player, basic, graded, sim_config),
        simulation,
        lead,
        graded,
        player.source.run,
        learned_indices(player) if varies_bet and graded else (),
        bankroll_paths(player, sim_config.seed, sim_config.rounds) if varies_bet else None,
        value_fit(player),
    )


def _short_shoe_grade(
    player: BoundPolicy, sampling_config: SamplingConfig, progress: ShoeProgress | None
) -> ShoeGrade:
    result = grade_shoes(player, sampling_config, progress)
    if result.interrupted:
        raise KeyboardInterrupt
    return replace(result, mistakes=Records(result.mistakes[:MAX_MISTAKES]))


def _seeds(name: str, entries: list[Entry]) -> Seeds:
    def spread(part: str, metric: str) -> OverSeeds | None:
        parts = [getattr(entry, part) for entry in entries]
        return over_seeds([getattr(result, metric) for result in parts]) if all(parts) else None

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
