"""Prints the spread of the assignment's regrets over 20 seeds, for correct programs and for bugs.

For speed, rounds are drawn in compiled code from the env's own table of transitions.
"""

import statistics
from collections import Counter
from typing import Any, NamedTuple

import gymnasium as gym
import numba
import numpy as np

import bj_gym
from bj_gym._compiled.records import Array
from markdown_table import header, row

ROUNDS, SEEDS, MARK = 10**6, range(20), 0.008


class Program(NamedTuple):
    monte_carlo: bool
    epsilon: float = 0.2
    step: float = 0.0  # 0 is 1/n
    bug: int = 0


BOOTSTRAPS_AT_END, REWARDS_EVERY_STEP, LAST_STEP_ONLY, NO_ACE = range(1, 5)
PROGRAMS = {
    "Monte Carlo, epsilon 0.1": Program(True, 0.1),
    "Monte Carlo, epsilon 0.2": Program(True),
    "Q-learning, epsilon 0.1": Program(False, 0.1),
    "Q-learning, epsilon 0.2": Program(False),
    "Q-learning, a constant step of 0.1": Program(False, step=0.1),
    "never explores": Program(True, 0.0),
    "adds the next state's value after standing": Program(False, bug=BOOTSTRAPS_AT_END),
    "Q-learning gives each step the round's reward": Program(False, bug=REWARDS_EVERY_STEP),
    "updates only the last step": Program(True, bug=LAST_STEP_ONLY),
    "ignores the usable ace": Program(True, bug=NO_ACE),
}


def transitions() -> tuple[Array, Array, Array]:
    """Each state's observation, the deal, and [state, action, way]: chance, next, reward, done."""
    game: Any = gym.make("TextbookBlackjack-v0").unwrapped
    ways = np.zeros((len(game.P), 2, 16, 4))
    for state, actions in game.P.items():
        for action, listed in actions.items():
            ways[state, action, : len(listed)] = listed
    ways[..., 0] = ways[..., 0].cumsum(axis=-1)
    states = np.array([each or (0, 0, 0) for each in game.states])
    return states, np.cumsum(game.initial_state_distrib), ways


@numba.njit  # type: ignore[untyped-decorator]
def learn(states: Array, deal: Array, ways: Array, program: Program, rng: Any) -> Array:
    q, visits, steps = (
        np.zeros((32, 11, 2, 2)),
        np.zeros((32, 11, 2, 2)),
        np.zeros((32, 4), np.int64),
    )
    for _ in range(ROUNDS):
        state, length, reward, done = np.searchsorted(deal, rng.random() * deal[-1]), 0, 0.0, 0.0
        while not done:
            total, up, ace = states[state]
            ace *= program.bug != NO_ACE
            explores = rng.random() < program.epsilon
            action = int(rng.random() < 0.5) if explores else q[total, up, ace].argmax()
            steps[length], length = (total, up, ace, action), length + 1
            listed = ways[state, action]
            _, after, reward, done = listed[
                np.searchsorted(listed[:, 0], rng.random() * listed[-1, 0])
            ]
            state = int(after)
        for place in range(length - 1 if program.bug == LAST_STEP_ONLY else 0, length):
            is_last, later = place == length - 1, steps[min(place + 1, length - 1)]
            ahead = q[later[0], later[1], later[2]].max()
            target = reward if program.monte_carlo or is_last else ahead
            if program.bug == REWARDS_EVERY_STEP and not is_last:
                target += reward
            if program.bug == BOOTSTRAPS_AT_END and is_last and not steps[place, 3]:
                target += ahead  # A stand returns the same observation again.
            cell = steps[place, 0], steps[place, 1], steps[place, 2], steps[place, 3]
            visits[cell] += 1
            q[cell] += (target - q[cell]) * (program.step or 1 / visits[cell])
    if program.bug == NO_ACE:
        q[:, :, 1] = q[:, :, 0]
    return q


def main() -> None:
    game = transitions()
    header("program", "least", "median", "most", "passes", "its five costliest mistakes")
    for name, program in PROGRAMS.items():
        grades = [bj_gym.grade(learn(*game, program, np.random.default_rng(s))) for s in SEEDS]
        regrets = [each.regret for each in grades]
        kinds = Counter(
            f"{m.played.name.lower()}s on {'soft' if m.state[2] else 'hard'} {m.state[0]}"
            for each in grades
            for m in each.mistakes[:5]
            if m.state
        )
        figures = (f"{100 * pick(regrets):.2f}" for pick in (min, statistics.median, max))
        passes = sum(regret <= MARK for regret in regrets)
        row(name, *figures, str(passes), ", ".join(f"{k} ({n})" for k, n in kinds.most_common(5)))


if __name__ == "__main__":
    main()
