"""`compare`: several policies under one set of rules, graded and simulated."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_float, as_int
from bj_gym._system.frames import Records, frame_of
from bj_gym._system.version import __version__
from bj_gym.evaluation.counters import LearnedIndex, Paths, bankroll_paths, learned_indices
from bj_gym.evaluation.grading import Grade, UngradableError, grade
from bj_gym.evaluation.results import Simulation
from bj_gym.evaluation.seeds import OverSeeds, over_seeds
from bj_gym.evaluation.simulation import (
    DEFAULT_BANKROLL,
    Progress,
    play_paired,
    read_rounds,
    read_seed,
    seats_for,
    simulate,
)
from bj_gym.evaluation.whole_shoe import ShoeGrade, ShoeProgress, grade_shoe, read_precision
from bj_gym.loading.binding import (
    Bets,
    EnvKwargs,
    Opened,
    PolicySource,
    bind,
    common_rules,
    named,
    open_policy,
    takes_bets,
)
from bj_gym.observation.features import MAX_BANKROLL
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import Rules, RulesSource, load_rules
from bj_gym.solver.solution import solve
from bj_gym.wagers import read_bets

if TYPE_CHECKING:
    from pandas import DataFrame

MISTAKES_KEPT = 10
PolicyOrSeeds: TypeAlias = PolicySource | Sequence[PolicySource]


@dataclass(frozen=True)
class Lead:
    """What a policy wins a round beyond the first policy, which plays a clone of each round."""

    ev: float
    stderr: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Entry:
    name: str
    bets: tuple[float, ...]
    simulation: Simulation
    lead: Lead | None  # None for the first policy
    grade: Grade | None  # with the costliest mistakes only; None where `grade` refuses
    training: dict[str, Any] | None  # of a run: settings, seconds, regret curve
    indices: tuple[LearnedIndex, ...]  # of a policy that varies its bet
    paths: Paths | None  # likewise
    shoe_grade: ShoeGrade | None = None  # if asked for


@dataclass(frozen=True)
class Seeds:
    """One algorithm's entries, and how their figures vary; None where any of them lacks one."""

    name: str
    entries: tuple[str, ...]
    ev: OverSeeds | None
    regret: OverSeeds | None
    lead: OverSeeds | None
    shoe_regret: OverSeeds | None


@dataclass(frozen=True)
class Comparison:
    rules: Rules
    rounds: int
    seed: int
    other_players: int
    optimal_ev: float  # of a round off a fresh shoe
    entries: tuple[Entry, ...]
    seeds: tuple[Seeds, ...] = ()  # for each list of policies
    version: str = __version__

    def to_frame(self) -> "DataFrame":
        """A row for each policy, with its main figures."""
        parts = {
            "simulation": ("ev", "stderr", "sd", "mean_bet", "score", "n0", "risk_of_ruin"),
            "grade": ("regret", "agreement", "weighted_agreement"),
        }
        rows = (
            {"policy": entry.name}
            | {
                name: getattr(getattr(entry, part), name, None)
                for part in parts
                for name in parts[part]
            }
            | {
                "lead": entry.lead and entry.lead.ev,
                "lead_stderr": entry.lead and entry.lead.stderr,
            }
            | {
                f"shoe_{name}": getattr(entry.shoe_grade, name)
                for name in ("ev", "regret", "share")
                if entry.shoe_grade
            }
            for entry in self.entries
        )
        return frame_of(rows).set_index("policy")


def compare(
    policies: Sequence[PolicyOrSeeds] | Mapping[str, PolicyOrSeeds],
    rules: RulesSource | None = None,
    rounds: int = 10**7,
    seed: int | None = 0,
    *,
    env_kwargs: EnvKwargs = None,
    bets: Bets = None,
    deterministic: bool = True,
    other_players: int = 0,
    bankroll: float = DEFAULT_BANKROLL,
    progress: Progress | None = None,
    whole_shoe: bool = False,
    precision: float | None = None,
    shoe_progress: ShoeProgress | None = None,
) -> Comparison:
    """Grade and simulate each policy, and pair each with the first.

    A mapping gives the policies names, and a list in it is one algorithm's seeds. `env_kwargs`
    goes to the policies that do not know their own observations. `bets` goes to the counting
    systems that are given by name; it defaults to the bets of the first agent that has any.
    `whole_shoe` adds each policy's `grade_shoe`, to `precision`. The rest is as in `simulate`.
    """
    rounds, seats, seed = read_rounds(rounds), seats_for(other_players, env_kwargs), read_seed(seed)
    bankroll = as_float("bankroll", bankroll, 1, MAX_BANKROLL)
    if (
        not isinstance(policies, Iterable)
        or isinstance(policies, str)
        or not (groups := _opened(policies))
    ):
        raise InputError("compare needs a list of policies, such as ['basic', 'random']")
    given = [policy for _, group in groups for policy in group]
    chosen = rules or (env_kwargs or {}).get("rules")
    loaded = common_rules(given) if chosen is None else load_rules(chosen)
    own_bets = (policy.env_kwargs.get("bets") for policy in given)
    sizes = next(filter(None, own_bets), None) if bets is None else read_bets(bets, loaded)
    players = [
        bind(
            policy,
            loaded,
            None if "observation" in policy.env_kwargs else env_kwargs,
            bets=sizes if takes_bets(policy) else None,
            deterministic=deterministic,
        )
        for policy in given
    ]
    if (players[0].remembers or players[0].is_shown_cards) and players[1:]:
        raise InputError(
            f"{players[0].name} has a memory, so it cannot play copies of another policy's rounds; "
            "put a policy without one first"
        )
    menu = tuple(sorted({*(sizes or ()), *(bet for player in players for bet in player.bets)}))
    precision = read_precision(precision, loaded, menu)
    entries = []
    for place, player in enumerate(players):
        if place:
            own, lead = play_paired(player, players[0], rounds, seats, seed, bankroll, progress)
        else:
            options: dict[str, Any] = {
                "other_players": seats - 1,
                "bankroll": bankroll,
                "progress": progress,
            }
            own, lead = simulate(player, None, rounds, seed, **options), None
        graded, varies = _short_grade(player), len(set(player.bets)) > 1
        shoe_grade = None
        if whole_shoe:
            shoe_grade = grade_shoe(
                player,
                None,
                (menu[0], menu[-1])[: len(menu)],
                seed,
                other_players=seats - 1,
                precision=precision,
                progress=shoe_progress,
            )
            if shoe_grade.interrupted:
                raise KeyboardInterrupt
            shoe_grade = replace(shoe_grade, mistakes=Records(shoe_grade.mistakes[:MISTAKES_KEPT]))
        entries.append(
            Entry(
                player.name,
                player.bets,
                own,
                Lead(lead.ev, lead.stderr, lead.interval) if lead else None,
                graded,
                player.adapter.training,
                learned_indices(player) if varies and graded else (),
                bankroll_paths(player, seats, seed, rounds) if varies else None,
                shoe_grade,
            )
        )
    rest = iter(entries)
    by_group = [(name, list(islice(rest, len(group)))) for name, group in groups]
    seeds = tuple(_seeds(name, group) for name, group in by_group if name is not None)
    return Comparison(loaded, rounds, seed, seats - 1, solve(loaded).ev, tuple(entries), seeds)


def _opened(
    policies: Iterable[PolicyOrSeeds] | Mapping[str, PolicyOrSeeds],
) -> list[tuple[str | None, list[Opened]]]:
    """The policies, in groups. Only those that are an algorithm's seeds have a name."""
    groups: list[tuple[str | None, list[Opened]]] = []
    for name, given in (
        policies.items() if isinstance(policies, Mapping) else ((None, p) for p in policies)
    ):
        if isinstance(given, str) or not isinstance(given, Sequence):
            opened = open_policy(given)
            groups.append((None, [opened if name is None else named(opened, name)]))
            continue
        as_int(f"the number of seeds of {name or 'a policy'}", len(given), 1, 1000)
        seeds = list(map(open_policy, given))
        name = name or seeds[0].name
        groups.append((name, [named(each, f"{name} {place}") for place, each in enumerate(seeds)]))
    return groups


def _seeds(name: str, entries: list[Entry]) -> Seeds:
    def spread(part: str, figure: str) -> OverSeeds | None:
        parts = [getattr(entry, part) for entry in entries]
        return over_seeds([getattr(each, figure) for each in parts]) if all(parts) else None

    figures = ("simulation", "ev"), ("grade", "regret"), ("lead", "ev"), ("shoe_grade", "regret")
    return Seeds(name, tuple(entry.name for entry in entries), *(spread(*each) for each in figures))


def _short_grade(player: BoundPolicy) -> Grade | None:
    try:
        graded = grade(player)
    except UngradableError:
        return None
    return replace(graded, mistakes=Records(graded.mistakes[:MISTAKES_KEPT]))
