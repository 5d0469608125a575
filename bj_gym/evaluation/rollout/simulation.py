"""`simulate`: a policy's results through whole shoes, in real payouts.

Rounds are played in chunks, each with its own random stream, and added up in order. The result
therefore depends on the seed and not on the threads.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bj_gym._compiled.records import Array, new_records
from bj_gym._inputs.values import as_float, as_int
from bj_gym._system.threads import read_threads
from bj_gym.charts.table import PolicyTable
from bj_gym.config import MAX_BANKROLL, EnvConfig
from bj_gym.counting import HI_LO
from bj_gym.engine.autoplay import play_table
from bj_gym.engine.luck import Luck
from bj_gym.engine.state import new_tables, seed_tables
from bj_gym.engine.tally import Tally
from bj_gym.envs.tables import others_plays
from bj_gym.evaluation.results import read_seed, result_fields
from bj_gym.evaluation.rollout.kernels import add_rounds
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.evaluation.rollout.summary import Simulation, summarise
from bj_gym.loading.binding import bind_with_bets
from bj_gym.loading.options import PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy
from bj_gym.rules import RulesSource
from bj_gym.true_count import counts, new_counter
from bj_gym.view import View
from bj_gym.wagers import check_sitting_out

MAX_ROUNDS = 10**12

DEFAULT_BANKROLL = 1000

_CHUNK = 2**17

_MAX_TABLES, _MIN_ROUNDS_A_TABLE = 4096, 64


Progress = Callable[[int], object]


@dataclass(frozen=True)
class SimulationConfig:
    """How long a simulation is, and on which cards."""

    rounds: int
    seed: int
    bankroll: float  # for the risk of ruin alone
    threads: int

    @classmethod
    def read(cls, rounds: object, seed: object, bankroll: object, threads: object = None) -> Self:
        money = as_float("bankroll", bankroll, 1, MAX_BANKROLL)
        return cls(read_rounds(rounds), read_seed(seed), money, read_threads(threads))


def simulate(
    policy: PolicySource,
    rules: RulesSource | None = None,
    rounds: int = 10**7,
    seed: int | None = 0,
    threads: int | None = None,
    *,
    env_kwargs: Mapping[str, Any] | None = None,
    other_players: int = 0,
    bets: Sequence[float] | str | None = None,
    bankroll: float = DEFAULT_BANKROLL,
    deterministic: bool = True,
    progress: Progress | None = None,
) -> Simulation:
    """Play a policy through whole shoes, for real payouts.

    Arguments:
        policy: a built-in's name, a model, a function, a file, or whatever else `load_policy`
            takes.
        rules: a casino's name, a rules file, a mapping or a `Rules`. If None, the policy's own, or
            else stardust.
        rounds: how many to play, up to 1e12. Memory does not grow with them.
        seed: the same seed gives the same result; None draws one.
        threads: the cores for a policy that is a lookup table, all of them if None. They change no
            result.
        env_kwargs: the env arguments that shape the policy's observations, where it does not know
            them itself.
        other_players: 0 to 6 seats that play basic strategy before this one.
        bets: for a counting system that is given by name, the bets that it chooses among.
        bankroll: in minimum bets, for the risk of ruin alone. Play itself has no money limit.
        deterministic: False plays by the policy's chances, and not by its likeliest action.
        progress: called with each number of rounds that is finished.

    Returns:
        A `Simulation`: the mean win of a round with its error, and its variance.
    """
    sim_config = SimulationConfig.read(rounds, seed, bankroll, threads)
    options = PolicyOptions(
        rules, env_kwargs, other_players=other_players, bets=bets, deterministic=deterministic
    )
    player = bind_with_bets(policy, options)
    return play_rounds(player, sim_config, progress)


def play_rounds(
    player: BoundPolicy, sim_config: SimulationConfig, progress: Progress | None = None
) -> Simulation:
    if player.table is None:
        return play_paired(player, None, sim_config, progress)[0]
    total = new_records(Tally)
    for size, tally in _table_chunks(
        replace(player.table, bets=player.bets), player.config, sim_config
    ):
        total.view(float)[:] += tally.view(float)
        if progress:
            progress(size)
    return summarise(total[0], sim_config.bankroll, **result_fields(player))


def play_paired(
    player: BoundPolicy,
    rival: BoundPolicy | None,
    sim_config: SimulationConfig,
    progress: Progress | None = None,
) -> tuple[Simulation, Simulation | None]:
    """The player's results, and its lead over a rival who plays a clone of each round."""
    rounds, bankroll = sim_config.rounds, sim_config.bankroll
    count = min(max(rounds // _MIN_ROUNDS_A_TABLE, 1), _MAX_TABLES)
    room = Lockstep(player, count, sim_config.seed)
    counters = new_counter(player.count or HI_LO, player.rules.deck_count)
    own, leads = new_records(Tally, count), new_records(Tally, count)
    first = room.first_rounds()
    ends = first + rounds // count + (np.arange(count) < rounds % count)
    for number in range(ends.max()):
        room.open()
        true_counts = counts(room.before_deal, counters).true
        theirs = room.play(rival, on_clones=True).profits if rival else None
        bets, profits = room.play(player)
        counted = (first <= number) & (number < ends)
        last = room.tables["spent"] | (number + 1 == ends)
        add_rounds(own, counted, true_counts, bets, profits, last)
        if theirs is not None:
            add_rounds(leads, counted, true_counts, bets, profits - theirs, last)
        if progress:
            progress(int(counted.sum()))
    origin = result_fields(player)
    lead = summarise(_sum(leads), bankroll, **origin) if rival else None
    return summarise(_sum(own), bankroll, **origin), lead


def read_rounds(rounds: object) -> int:
    return as_int("rounds", rounds, 1, MAX_ROUNDS)


def _sum(tallies: Array) -> Any:
    return tallies.view(float).reshape(len(tallies), -1).sum(axis=0).view(tallies.dtype)[0]


def _table_chunks(
    policy_table: PolicyTable, config: EnvConfig, sim_config: SimulationConfig
) -> Iterator[tuple[int, Array]]:
    """Each chunk's size and tally, in order. Few are queued, so memory is flat and Ctrl-C quick."""
    check_sitting_out(policy_table.bets, config.seats)
    rounds, seed, workers = sim_config.rounds, sim_config.seed, sim_config.threads
    blank = new_tables(config.dealt[0], 1, config.seats)
    counters, book = policy_table.counters(config.decks), policy_table.book(others_plays(config))

    def play(chunk: int, size: int) -> tuple[int, Array]:
        tables, tallies = blank.copy(), new_records(Tally)
        seed_tables(tables, seed, (chunk,))
        play_table(tables, counters, new_records(View), book, tallies, new_records(Luck, 0), size)
        return size, tallies

    play(0, 0)  # Compiles here, where Ctrl-C can stop it.
    pool = ThreadPoolExecutor(workers)
    queued: deque[Future[tuple[int, Array]]] = deque()
    try:
        for chunk, start in enumerate(range(0, rounds, _CHUNK)):
            queued.append(pool.submit(play, chunk, min(_CHUNK, rounds - start)))
            if len(queued) > 4 * workers:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
