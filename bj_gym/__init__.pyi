# The public names. Each is imported at its first use, as numba and torch take long.
from .actions import Action as Action
from .bankroll.planning import plan as plan
from .benchmark.scoring import score as score
from .datasets.reply_reward import reply_reward as reply_reward
from .datasets.shoes import record as record
from .envs.multiseat import table_env as table_env
from .envs.text import TextWrapper as TextWrapper
from .evaluation.card_weights import card_weights as card_weights
from .evaluation.comparison import compare as compare
from .evaluation.exact.action_values import action_values as action_values
from .evaluation.exact.distribution import return_distribution as return_distribution
from .evaluation.exact.grading import grade as grade
from .evaluation.exact.probe import probe as probe
from .evaluation.exact.state_values import policy_values as policy_values
from .evaluation.rollout.simulation import simulate as simulate
from .evaluation.sessions import grade_session as grade_session
from .evaluation.shoes.grading import ceiling as ceiling
from .evaluation.shoes.grading import grade_shoe as grade_shoe
from .loading.binding import load_policy as load_policy
from .policy.per_hand import per_hand as per_hand
from .policy.per_prompt import per_prompt as per_prompt
from .policy.per_state import per_state as per_state
from .policy.protocol import Policy as Policy
from .pools import casino_pool as casino_pool
from .report.plots.pictures import plot_card_weights as plot_card_weights
from .report.plots.pictures import plot_chart as plot_chart
from .report.plots.pictures import plot_regret as plot_regret
from .report.plots.risk import plot_distribution as plot_distribution
from .report.plots.risk import plot_session as plot_session
from .rules import Rules as Rules
from .rules import load_rules as load_rules
from .solver.solution import solve as solve
from .strategy.chart import basic_strategy as basic_strategy
from .strategy.composition import composition_strategy as composition_strategy
from .strategy.counter import count_strategy as count_strategy

__version__: str
