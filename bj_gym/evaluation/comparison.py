"""`compare`: several policies under one set of rules, graded and simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.values import as_float
from bj_gym.counting import SYSTEMS
from bj_gym.envs.config import read_seats
from bj_gym.evaluation.counters import LearnedIndex, Paths, bankroll_paths, learned_indices
from bj_gym.evaluation.grading import Grade, grade
from bj_gym.evaluation.loading import (
    Bets,
    Opened,
    PolicySource,
    bind,
    built_in_name,
    common_rules,
    open_policy,
    own_kwargs,
)
from bj_gym.evaluation.results import Simulation
from bj_gym.evaluation.simulation import (
    DEFAULT_BANKROLL,
    Progress,
    play_paired,
    read_rounds,
    read_seed,
    simulate,
)
from bj_gym.observation.features import MAX_BANKROLL
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import Rules, RulesSource, load_rules
from bj_gym.solver.solution import solve
from bj_gym.wagers import read_bets

MISTAKES_KEPT = 10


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
    grade: Grade  # with the costliest mistakes only
    training: dict[str, Any] | None  # of a run: settings, seconds, regret curve
    indices: tuple[LearnedIndex, ...]  # of a policy that varies its bet
    paths: Paths | None  # likewise


@dataclass(frozen=True)
class Comparison:
    rules: Rules
    rounds: int
    seed: int
    other_players: int
    optimal_ev: float  # of a round off a fresh shoe
    entries: tuple[Entry, ...]


def compare(
    policies: Sequence[PolicySource] | Mapping[str, PolicySource],
    rules: RulesSource | None = None,
    rounds: int = 10**7,
    seed: int | None = 0,
    *,
    bets: Sequence[float] | str | None = None,
    other_players: int = 0,
    bankroll: float = DEFAULT_BANKROLL,
    progress: Progress | None = None,
) -> Comparison:
    """Grade and simulate each policy, and pair each with the first.

    A mapping gives the policies names. `bets` goes to the counting systems that are given by name;
    it defaults to the bets of the first agent that has any. The rest is as in `simulate`.
    """
    rounds, seats, seed = read_rounds(rounds), read_seats(other_players), read_seed(seed)
    bankroll = as_float("bankroll", bankroll, 1, MAX_BANKROLL)
    if not policies or isinstance(policies, str):
        raise InputError("compare needs a list of policies, such as ['basic', 'random']")
    given = list(map(open_policy, policies.values() if isinstance(policies, Mapping) else policies))
    players = _players(given, common_rules(given) if rules is None else load_rules(rules), bets)
    names = list(policies) if isinstance(policies, Mapping) else [p.name for p in players]
    entries = []
    for place, (name, player) in enumerate(zip(names, players, strict=True)):
        if place:
            own, lead = play_paired(player, players[0], rounds, seats, seed, bankroll, progress)
        else:
            options = {"other_players": other_players, "bankroll": bankroll, "progress": progress}
            own, lead = simulate(player, None, rounds, seed, **options), None  # type: ignore[arg-type]
        graded, varies = grade(player), len(set(player.bets)) > 1
        entries.append(
            Entry(
                name,
                player.bets,
                own,
                Lead(lead.ev, lead.stderr, lead.interval) if lead else None,
                replace(graded, mistakes=graded.mistakes[:MISTAKES_KEPT]),
                player.adapter.training,
                learned_indices(player) if varies else (),
                bankroll_paths(player, seats, seed, rounds) if varies else None,
            )
        )
    loaded = players[0].rules
    return Comparison(loaded, rounds, seed, seats - 1, solve(loaded).ev, tuple(entries))


def _players(policies: list[Opened], rules: Rules, bets: Bets) -> list[BoundPolicy]:
    if bets is None:
        bets = next(filter(None, (own_kwargs(policy).get("bets") for policy in policies)), None)
    else:
        bets = read_bets(bets, rules)
    return [bind(p, rules, bets=bets if built_in_name(p) in SYSTEMS else None) for p in policies]
