"""`compare`: grade and simulate several policies under the same table conditions."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from bj_gym._system.frames import Records, frame_of, records_html
from bj_gym._system.version import __version__
from bj_gym.charts.html import Codes
from bj_gym.evaluation.advice import AdviceTable, advice_tables, observed_by
from bj_gym.evaluation.contenders import Contender, PolicyOrSeeds, named_groups, read_contenders
from bj_gym.evaluation.count_charts import chart_hands, played_codes
from bj_gym.evaluation.exact.grading import Grade, exact_grade
from bj_gym.evaluation.exact.value_fit import ValueFit, value_fit
from bj_gym.evaluation.leads import (
    ROUNDS,
    Lead,
    basic_player,
    is_same_player,
    lead_over_basic,
    verdict,
)
from bj_gym.evaluation.learned_indices import LearnedIndex, learned_indices
from bj_gym.evaluation.results import Z95, Result, result_fields
from bj_gym.evaluation.rollout.bankroll_paths import Paths, bankroll_paths
from bj_gym.evaluation.rollout.simulation import (
    DEFAULT_BANKROLL,
    Progress,
    SimulationConfig,
    play_paired,
    play_rounds,
)
from bj_gym.evaluation.rollout.summary import Simulation
from bj_gym.evaluation.seeds import OverSeeds, over_seeds
from bj_gym.evaluation.shoe_play import Departures, ShoePlay
from bj_gym.evaluation.shoes.grading import (
    ShoeGrade,
    StoppingRule,
    grade_shoes,
    read_sampling_config,
)
from bj_gym.evaluation.shoes.limits import is_solvable
from bj_gym.evaluation.shoes.sampling import SamplingConfig
from bj_gym.evaluation.shoes.totals import ShoeProgress
from bj_gym.game.env_config import EnvConfig
from bj_gym.game.rule_loading import RulesSource, rules_name
from bj_gym.game.rules import Rules
from bj_gym.game.wagers import Bets, read_bets
from bj_gym.loading.binding import bind_together, check_bets_used
from bj_gym.loading.options import EnvKwargs, PolicyOptions, with_task
from bj_gym.policy.bound import BoundPolicy
from bj_gym.solver.solution import solve

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_MISTAKES = 10
_LARGE_LOSS = 0.005
"""A loss, in bets per round, that playing by totals alone cannot suffer later in a shoe."""


def _unlisted() -> Any:
    """Declare a field that only the tables and the report read."""
    return field(kw_only=True, repr=False, compare=False, metadata={"json": False})


@dataclass(frozen=True)
class Entry:
    """The results of one policy in a `Comparison`.

    Attributes:
        name: the policy's name. Its position is appended if another entry has the same name.
        bets: the bet sizes that the policy may place.
        over_basic: its `Lead` over basic strategy, measured by the least noisy method that applies.
        simulation: its simulated results, with the actual payouts. It is None if `evaluate`
            simulated none.
        lead: its `Lead` over the first policy, from the actual payouts, or None for the first
            policy itself. Both play the same cards, unless the first policy has memory.
        grade: its exact `Grade`, with only the costliest mistakes. It is None if the policy cannot
            be graded exactly.
        training: for a run folder, the run's settings, training time and learning curves.
        indices: for a policy that observes the shoe or varies its bet, the true counts at which its
            plays change.
        paths: for a policy that varies its bet, simulated trajectories of its bankroll.
        value_fit: for a PPO or DQN run, the `bias` and `rmse` of its value estimates.
        shoe_grade: the result of `grade_shoe`, if `whole_shoe` was requested.
        observes: what the policy observes, in words.
        shoe_agreement: the share of its decisions through whole shoes on which it plays basic
            strategy.
    """

    name: str
    bets: tuple[float, ...]
    over_basic: Lead
    simulation: Simulation | None
    lead: Lead | None
    grade: Grade | None
    training: dict[str, Any] | None
    indices: tuple[LearnedIndex, ...]
    paths: Paths | None
    value_fit: ValueFit | None
    shoe_grade: ShoeGrade | None = None
    observes: str = field(kw_only=True)
    shoe_agreement: float = field(kw_only=True)
    warnings: tuple[str, ...] = _unlisted()
    env: str = _unlisted()  # the env that it played in, in words
    is_basic: bool = _unlisted()
    is_learned: bool = _unlisted()
    advice_tables: tuple[AdviceTable, ...] = _unlisted()
    # Its chart and that of its first advice table, for each of that table's `chart_hands`.
    charts: tuple[tuple[Codes, Codes], ...] = _unlisted()
    departures: Departures | None = _unlisted()  # from the same table

    def label(self, name: str = "") -> str:
        """The policy's name, or else `name`, with a mark if its training did not finish."""
        is_unfinished = self.training and not self.training["finished"]
        return (name or self.name) + " (unfinished)" * bool(is_unfinished)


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
        rounds: the number of rounds that each policy played with the actual payouts, or 0.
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

    @property
    def table(self) -> EnvConfig:
        """The conditions that every policy played under."""
        return EnvConfig((self.rules,), shuffle=self.shuffle, other_players=self.other_players)

    def to_frame(self) -> "DataFrame":
        """Return a pandas DataFrame with one row of main metrics for each policy."""
        return frame_of(map(_summary_row, self.entries)).set_index("policy")

    def _repr_html_(self) -> str:
        rows = [_summary_row(entry) for entry in self.entries]
        return records_html(rows, f"{rules_name(self.rules)}: {self.verdict}")


def _summary_row(entry: Entry) -> dict[str, Any]:
    row: dict[str, Any] = {"policy": entry.label(), "regret": entry.grade and entry.grade.regret}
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
        rules: a casino's name, a rules file, a mapping or a `Rules`; or a benchmark task's name or
            env id. The default is the policies' own rules, or those of the casino "stardust" if
            they have none.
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
        read_contenders(policies, "compare"),
        options,
        sim_config,
        progress,
        stopping_rule,
        shoe_progress,
    )


def run_comparison(
    contenders: Sequence[Contender],
    options: PolicyOptions,
    sim_config: SimulationConfig,
    progress: Progress | None = None,
    stopping_rule: StoppingRule | None = None,
    shoe_progress: ShoeProgress | None = None,
) -> Comparison:
    """Evaluate the contenders. With a `stopping_rule`, also grade each over whole shoes."""
    options = with_task(options)
    players = bind_together([source for c in contenders for source in c.sources], options)
    first, shoe_grader = players[0], None
    if stopping_rule:
        offered = () if options.bets is None else read_bets(options.bets, first.rules)
        all_bets = sorted({*offered, *(bet for player in players for bet in player.bets)})
        bet_range = sorted({all_bets[0], all_bets[-1]})
        sampling_config = read_sampling_config(first, bet_range, sim_config.seed, stopping_rule)
        shoe_grader = partial(_short_shoe_grade, sampling_config, shoe_progress)
    else:
        check_bets_used(players, options)
    basic = basic_player(first.config, options.env_bets)
    return compare_players(contenders, players, basic, sim_config, progress, shoe_grader)


def compare_players(
    contenders: Sequence[Contender],
    players: Sequence[BoundPolicy],
    basic: BoundPolicy,
    sim_config: SimulationConfig,
    progress: Progress | None,
    shoe_grader: Callable[[BoundPolicy], ShoeGrade] | None = None,
    *,
    simulates: bool = True,
    reserved: Sequence[str] = (),
) -> Comparison:
    """Measure `players`, which are the contenders' policies bound at the table of `basic`."""
    groups = named_groups(contenders, players, basic, reserved)
    entries: list[Entry] = []
    seeds, leads = [], {}
    for contender, (name, group) in zip(contenders, groups.items(), strict=True):
        for player in group:
            simulation = lead = None
            if simulates:
                first = entries[0].simulation if entries else None
                rival = (players[0], first) if first else None
                simulation, lead = simulate_against(player, rival, sim_config, progress)
            entry = _entry(player, basic, simulation, lead, sim_config)
            entries.append(replace(entry, shoe_grade=shoe_grader(player)) if shoe_grader else entry)
            if progress and not simulates:
                progress(sim_config.rounds)
        group_entries = entries[-len(group) :]
        if contender.is_seeds:
            seeds.append(_seeds(name, group_entries))
            leads[name] = mean_over_seeds(group_entries)
        elif not group_entries[0].is_basic:
            leads[name] = group_entries[0].over_basic
    return Comparison(
        rules=basic.rules,
        rounds=sim_config.rounds if simulates else 0,
        seed=sim_config.seed,
        other_players=basic.config.other_players,
        shuffle=basic.config.shuffle,
        basic_bet=basic.bets[0],
        verdict=verdict(leads),
        optimal_ev=solve(basic.rules).ev,
        entries=tuple(entries),
        seeds=tuple(seeds),
    )


def mean_over_seeds(entries: Sequence[Entry]) -> Lead:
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


def simulate_against(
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
    simulation: Simulation | None,
    lead: Lead | None,
    sim_config: SimulationConfig,
) -> Entry:
    graded, seed, rounds = _short_grade(player), sim_config.seed, sim_config.rounds
    over_basic = lead_over_basic(player, basic, graded, sim_config)
    is_basic, tables = is_same_player(player, basic), advice_tables(player)
    # Bets do not change a table's plays, and a flat bet is the quickest to compute.
    advice = AdviceTable(tables[0].system).player(player.config) if tables else basic
    play = None if is_basic else ShoePlay(player, seed, rounds)
    result = Result(**result_fields(player))
    return Entry(
        player.name,
        player.bets,
        over_basic,
        simulation,
        lead,
        graded,
        player.source.run,
        learned_indices(player) if graded and (tables or player.varies_bet) else (),
        bankroll_paths(player, seed, rounds) if player.varies_bet else None,
        value_fit(player),
        observes=str(observed_by(player)),
        shoe_agreement=play.agreement if play else 1.0,
        warnings=(*graded.warnings, *_fails_later(player, graded, over_basic)) if graded else (),
        env=f"{result.env_id}, {result.conditions.partition('; ')[2]}",
        is_basic=is_basic,
        is_learned=player.source.kind in ("run", "ppo", "dqn", "table"),
        advice_tables=tables,
        charts=_charts(player, advice) if graded and not is_basic else (),
        departures=play.departures_from(advice) if play and is_solvable(player.config) else None,
    )


def _fails_later(player: BoundPolicy, graded: Grade, over_basic: Lead) -> Iterator[str]:
    """Yield a hint if the policy does far worse through the shoe than in its first round."""
    loss = graded.basic_regret - graded.regret - over_basic.ev
    is_clear = loss > max(_LARGE_LOSS, graded.regret / 2) + Z95 * over_basic.stderr
    if is_clear and player.bets == (1,) and player.config.dealt[0].penetration:
        yield (
            f"it loses {loss:.2%} of a bet more through the shoe than in the first round, so it "
            "fails later in the shoe. It may have trained with a shuffle after every round; to "
            'measure it so, pass env_kwargs={"shuffle": "round"}, or --env shuffle=round'
        )


def _charts(player: BoundPolicy, advice: BoundPolicy) -> tuple[tuple[Codes, Codes], ...]:
    return tuple(
        (played_codes(player, hands), played_codes(advice, hands))
        for hands in chart_hands(player.rules, advice.count)
    )


def _short_shoe_grade(
    sampling_config: SamplingConfig, progress: ShoeProgress | None, player: BoundPolicy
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
