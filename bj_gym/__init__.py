"""Full-rules casino blackjack for reinforcement learning.

Importing the package registers its Gymnasium ids and compiles nothing.
"""

# ruff: noqa: E402
from bj_gym._system.signals import quiet_start

quiet_start()

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from bj_gym._system.version import __version__ as __version__
from bj_gym.actions import Action
from bj_gym.benchmark.tasks import register_tasks
from bj_gym.pools import casino_pool
from bj_gym.rules import Rules, load_rules

if TYPE_CHECKING:
    from bj_gym.bankroll.planning import plan
    from bj_gym.benchmark.scoring import score
    from bj_gym.datasets.shoes import record
    from bj_gym.envs.multiseat import table_env
    from bj_gym.envs.text import TextWrapper
    from bj_gym.evaluation.card_weights import card_weights
    from bj_gym.evaluation.comparison import compare
    from bj_gym.evaluation.distribution import return_distribution
    from bj_gym.evaluation.grading import grade
    from bj_gym.evaluation.questions import action_values, probe
    from bj_gym.evaluation.sessions import grade_session
    from bj_gym.evaluation.simulation import simulate
    from bj_gym.evaluation.state_values import policy_values
    from bj_gym.evaluation.whole_shoe import ceiling, grade_shoe
    from bj_gym.loading.binding import load_policy
    from bj_gym.policy.per_hand import per_hand
    from bj_gym.policy.per_prompt import per_prompt
    from bj_gym.policy.per_state import per_state
    from bj_gym.policy.protocol import Policy
    from bj_gym.report.pictures import plot_card_weights, plot_chart, plot_regret
    from bj_gym.report.risk import plot_distribution, plot_session
    from bj_gym.solver.solution import solve
    from bj_gym.strategy.chart import basic_strategy
    from bj_gym.strategy.composition import composition_strategy
    from bj_gym.strategy.counter import count_strategy

__all__ = [
    "Action",
    "Policy",
    "Rules",
    "TextWrapper",
    "action_values",
    "basic_strategy",
    "card_weights",
    "casino_pool",
    "ceiling",
    "compare",
    "composition_strategy",
    "count_strategy",
    "grade",
    "grade_session",
    "grade_shoe",
    "load_policy",
    "load_rules",
    "per_hand",
    "per_prompt",
    "per_state",
    "plan",
    "plot_card_weights",
    "plot_chart",
    "plot_distribution",
    "plot_regret",
    "plot_session",
    "policy_values",
    "probe",
    "record",
    "return_distribution",
    "score",
    "simulate",
    "solve",
    "table_env",
]

# These import numba, which takes longer than all the rest, so they load on first use.
_LAZY = {
    "Policy": "policy.protocol",
    "load_policy": "loading.binding",
    "policy_values": "evaluation.state_values",
    "ceiling": "evaluation.whole_shoe",
    "grade_shoe": "evaluation.whole_shoe",
    "action_values": "evaluation.questions",
    "probe": "evaluation.questions",
    "card_weights": "evaluation.card_weights",
    "plot_card_weights": "report.pictures",
    "return_distribution": "evaluation.distribution",
    "grade_session": "evaluation.sessions",
    "plot_distribution": "report.risk",
    "plot_session": "report.risk",
    "plot_chart": "report.pictures",
    "plot_regret": "report.pictures",
    "per_hand": "policy.per_hand",
    "per_prompt": "policy.per_prompt",
    "per_state": "policy.per_state",
    "record": "datasets.shoes",
    "TextWrapper": "envs.text",
    "basic_strategy": "strategy.chart",
    "compare": "evaluation.comparison",
    "composition_strategy": "strategy.composition",
    "count_strategy": "strategy.counter",
    "plan": "bankroll.planning",
    "score": "benchmark.scoring",
    "grade": "evaluation.grading",
    "simulate": "evaluation.simulation",
    "solve": "solver.solution",
    "table_env": "envs.multiseat",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bj_gym' has no attribute {name!r}")
    return getattr(import_module(f"bj_gym.{_LAZY[name]}"), name)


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

gymnasium.register("TextbookBlackjack-v0", entry_point="bj_gym.envs.textbook:TextbookEnv")
register_tasks()
