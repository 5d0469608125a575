"""Other libraries' blackjack, each given random hits and stands."""

import os
import random
from typing import Any

from timing.workloads import RNG, Work, vector


def envpool(tables: int, threads: int) -> Work:
    import envpool

    env = envpool.make("Blackjack-v1", env_type="gymnasium", num_envs=tables, num_threads=threads)
    return vector(env, tables, 200_000)


def open_spiel(rounds: int) -> Work:
    import pyspiel

    game, rng = pyspiel.load_game("blackjack"), random.Random(0)

    def work() -> int:
        steps = 0
        for _ in range(rounds):
            state = game.new_initial_state()
            while not state.is_terminal():
                if not state.is_chance_node():
                    state.observation_tensor(0)
                    steps += 1
                state.apply_action(rng.choice(state.legal_actions()))
        return steps

    return work


def gymnasium_jax(tables: int, steps: int = 64) -> Work:
    """Gymnasium's functional blackjack under `jit`, `vmap` and `scan`, on one thread."""
    os.environ |= {"JAX_PLATFORMS": "cpu", "NPROC": "1"}  # XLA makes NPROC threads.
    import jax
    from gymnasium.envs.tabular.blackjack import BlackjackFunctional

    env: Any = BlackjackFunctional()

    def step(state: Any, action: Any, key: Any) -> Any:
        play_key, deal_key = jax.random.split(key)
        after = env.transition(state, action, play_key)
        reward, done = env.reward(state, action, after, key), env.terminal(after, key)
        state = jax.tree.map(
            lambda *both: jax.numpy.where(done, *both), env.initial(deal_key), after
        )
        return state, (env.observation(state, key), reward, done)

    def step_all(states: Any, given: Any) -> Any:
        actions, key = given
        return jax.vmap(step)(states, actions, jax.random.split(key, tables))

    first = jax.vmap(env.initial)(jax.random.split(jax.random.key(0), tables))
    given = (
        jax.numpy.array(RNG.integers(2, size=(steps, tables))),
        jax.random.split(jax.random.key(1), steps),
    )
    rollout = jax.jit(lambda states, given: jax.lax.scan(step_all, states, given))

    def work() -> int:
        jax.block_until_ready(rollout(first, given))
        return tables * steps

    return work
