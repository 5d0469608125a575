"""Learns blackjack, and saves its table as q.npy. Run it as: python starter.py ROUNDS"""

import sys

import gymnasium as gym
import numpy as np

SEED = 0
rng = np.random.default_rng(SEED)
q = np.zeros((32, 11, 2, 2))  # q[state][action], where a state is (total, up card, usable ace)
visits = np.zeros(q.shape)


def choose(state):
    """Return 0 to stand, or 1 to hit."""
    # Your code: sometimes try the action that does not look best.
    return int(q[state].argmax())


def update(steps, reward):
    """Learn from one round: its (state, action) pairs in order, and the reward at its end."""
    # Your code: move q toward what was won.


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
