"""The `bj-gym warm-up` command."""

from pathlib import Path

from bj_gym._inputs.errors import InputError


def warm_up() -> None:
    """Compile all code now, so that later commands start quickly.

    Use this when you build a container image, or prepare a cluster or a classroom.
    """
    import gymnasium
    import numpy as np

    import bj_gym
    from bj_agents.runs.algorithms import make_settings, new_learners
    from bj_gym._compiled.cache import cache_folder
    from bj_gym.game.env_config import FORMS

    if cache_folder() is None:
        raise InputError(
            "there is no folder to cache compiled code in; set NUMBA_CACHE_DIR to a writable folder"
        )
    rules = bj_gym.Rules(decks=2, max_hands=2)
    env = gymnasium.make("CasinoBlackjack-v0", rules=rules, composition=True)
    env.reset(options={"hand": "T 6", "up": "T"})
    gymnasium.make_vec("CasinoBlackjack-v0", 2, rules=rules).reset()
    player = bj_gym.load_policy(lambda obs: np.zeros(len(obs), int), {"rules": rules})
    bj_gym.compare(["basic", player], rounds=100)
    bj_gym.action_values(env)
    bj_gym.table_env(rules, 2).reset()
    for form in FORMS:
        observation, _ = gymnasium.make("CasinoBlackjack-v0", rules=rules, observation=form).reset()
        bj_gym.basic_strategy(rules).predict(observation)
    settings = make_settings("linear", {"rules": rules, "steps": 100, "composition": True})
    (learner,) = new_learners(settings)
    learner.learn(lambda: None, Path())
    obs = gymnasium.make_vec("CasinoBlackjack-v0", 1, count=None, composition=True).reset()[0]
    learner.action_probs(obs, None, True)
    print(f"Compiled. The compiled code is cached in {cache_folder()}")
