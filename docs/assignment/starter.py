"""Learn blackjack by playing it, and save the Q table as q.npy.

Usage: python starter.py ROUNDS
"""

import sys

import gymnasium as gym
import numpy as np

SEED = 0
rng = np.random.default_rng(SEED)
q = np.zeros((32, 11, 2, 2))  # q[state][action], where a state is (total, up card, usable ace)
visits = np.zeros(q.shape)  # for counting the updates of each value in q


def choose(state):
    """Return the action to take in this state: 0 to stand, or 1 to hit."""
    # Your code: with probability epsilon, return a random action instead of the greedy one.
    return int(q[state].argmax())


def update(steps, reward):
    """Update q after one round.

    `steps` lists the round's (state, action) pairs in order, and `reward` is its final reward.
    """
    # Your code: move the value of each (state, action) pair toward its target.


def main(rounds):
    env = gym.make("bj_gym:TextbookBlackjack-v0")
    env.reset(seed=SEED)
    for _ in range(rounds):
        (state, _), steps, done = env.reset(), [], False
        while not done:
            action = choose(state)
            steps.append((state, action))
            state, reward, done, _, _ = env.step(action)
        update(steps, reward)
    np.save("q.npy", q)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
