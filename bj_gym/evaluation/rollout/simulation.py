"""`simulate`: a Monte Carlo estimate of a policy's profit over whole shoes.

Rounds are played in chunks, each with its own random stream, and added up in order. The result
therefore depends on the seed but not on the number of threads.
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
from bj_gym.engine.autoplay import play_table
from bj_gym.engine.luck import Luck
from bj_gym.engine.state import new_tables, seed_tables
from bj_gym.engine.tally import Tally
from bj_gym.envs.tables import others_plays
from bj_gym.evaluation.results import read_seed, result_fields
from bj_gym.evaluation.rollout.kernels import add_rounds
from bj_gym.evaluation.rollout.lockstep import Lockstep
from bj_gym.evaluation.rollout.summary import Simulation, summarise
from bj_gym.game.counting import HI_LO
from bj_gym.game.env_config import MAX_BANKROLL, EnvConfig
from bj_gym.game.rule_loading import RulesSource
from bj_gym.game.true_count import counts, new_counter
from bj_gym.game.view import View
from bj_gym.game.wagers import check_sitting_out
from bj_gym.loading.binding import bind_with_bets
from bj_gym.loading.options import PolicyOptions
from bj_gym.loading.sources import PolicySource
from bj_gym.policy.bound import BoundPolicy

MAX_ROUNDS = 10**12

DEFAULT_BANKROLL = 1000

_ROUNDS_PER_CHUNK = 2**17

_MAX_TABLES, _MIN_ROUNDS_PER_TABLE = 4096, 64


Progress = Callable[[int], object]


@dataclass(frozen=True)
class SimulationConfig:
    """The validated settings of a simulation."""

    rounds: int
    seed: int
    bankroll: float  # used only to compute the risk of ruin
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
    """Estimate a policy's profit by playing whole shoes with the actual payouts.

    Arguments:
        policy: a built-in policy's name, a model, a function, a file, or anything else that
            `load_policy` accepts.
        rules: a casino's name, a rules file, a mapping or a `Rules`. The default is the policy's
            own rules, or those of the casino "stardust" if it has none.
        rounds: the number of rounds to play, up to 1e12. Memory use does not grow with it.
        seed: the random seed. The same seed gives the same result, and None picks one at random.
        threads: the number of threads, used only if the policy is a lookup table. The default is
            one per core. It does not affect the result.
        env_kwargs: the env arguments that define the policy's observations. They are needed only if
            the policy does not record them itself.
        other_players: the number of other players, from 0 to 6. They play basic strategy and act
            before the player being evaluated.
        bets: the bet sizes to choose from, if `policy` is the name of a counting system.
        bankroll: the bankroll for which the risk of ruin is computed, in minimum bets. The
            simulated player never runs out of money.
        deterministic: if True, the policy plays its most probable action. If False, it plays each
            action with the probability that it gives to that action.
        progress: a callback that is called after each batch, with the number of rounds in the
            batch.

    Returns:
        A `Simulation`, with the mean profit per round, its standard error and the variance.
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
    """Simulate a bound policy, in compiled code if it is a lookup table."""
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
    """Simulate a policy, and its lead over a rival that plays a copy of each round."""
    rounds, bankroll = sim_config.rounds, sim_config.bankroll
    num_tables = min(max(rounds // _MIN_ROUNDS_PER_TABLE, 1), _MAX_TABLES)
    lockstep = Lockstep(player, num_tables, sim_config.seed)
    counters = new_counter(player.count or HI_LO, player.rules.deck_count)
    tallies, lead_tallies = new_records(Tally, num_tables), new_records(Tally, num_tables)
    first = lockstep.first_rounds()
    ends = first + rounds // num_tables + (np.arange(num_tables) < rounds % num_tables)
    for round_index in range(ends.max()):
        lockstep.open()
        true_counts = counts(lockstep.before_deal, counters).true
        rival_profits = lockstep.play(rival, on_clones=True).profits if rival else None
        bets, profits = lockstep.play(player)
        counted = (first <= round_index) & (round_index < ends)
        ends_shoe = lockstep.tables["spent"] | (round_index + 1 == ends)
        add_rounds(tallies, counted, true_counts, bets, profits, ends_shoe)
        if rival_profits is not None:
            add_rounds(lead_tallies, counted, true_counts, bets, profits - rival_profits, ends_shoe)
        if progress:
            progress(int(counted.sum()))
    metadata = result_fields(player)
    lead = summarise(_sum_tallies(lead_tallies), bankroll, **metadata) if rival else None
    return summarise(_sum_tallies(tallies), bankroll, **metadata), lead


def read_rounds(rounds: object) -> int:
    return as_int("rounds", rounds, 1, MAX_ROUNDS)


def _sum_tallies(tallies: Array) -> Any:
    return tallies.view(float).reshape(len(tallies), -1).sum(axis=0).view(tallies.dtype)[0]


def _table_chunks(
    policy_table: PolicyTable, config: EnvConfig, sim_config: SimulationConfig
) -> Iterator[tuple[int, Array]]:
    """Yield each chunk's size and tally, in order.

    Only a few chunks are queued at a time, so memory use is constant and Ctrl-C responds quickly.
    """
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
        for chunk, start in enumerate(range(0, rounds, _ROUNDS_PER_CHUNK)):
            queued.append(pool.submit(play, chunk, min(_ROUNDS_PER_CHUNK, rounds - start)))
            if len(queued) > 4 * workers:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
