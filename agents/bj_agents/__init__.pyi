# The public names. Each is imported at its first use, as numba and torch take long.
from .runs.agent import load as load
from .runs.training import train as train
from .sb3.callbacks import RegretCallback as RegretCallback
from .sb3.vec_env import make_vec_env as make_vec_env
