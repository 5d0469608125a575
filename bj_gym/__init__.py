"""Full-rules casino blackjack for reinforcement learning.

Importing the package registers its Gymnasium ids and compiles nothing.
"""

# ruff: noqa: E402
from bj_gym._system.signals import quiet_start

quiet_start()

import gymnasium
import lazy_loader

from bj_gym._system.version import __version__ as __version__
from bj_gym.game.tasks import register_tasks

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

gymnasium.register(
    "CasinoBlackjack-v0",
    entry_point="bj_gym.envs.single:BlackjackEnv",
    vector_entry_point="bj_gym.envs.vector:BlackjackVectorEnv",
)
gymnasium.register(
    "CasinoBlackjackBetting-v0",
    entry_point="bj_gym.envs.single:BettingEnv",
    vector_entry_point="bj_gym.envs.vector:BettingVectorEnv",
)
gymnasium.register(
    "TextbookBlackjack-v0",
    entry_point="bj_gym.envs.textbook:TextbookEnv",
    vector_entry_point="bj_gym.envs.textbook:TextbookVectorEnv",
)
register_tasks()
