# The public names. Each is imported at its first use, as numba and torch take long.
from .agent import load as load
from .callbacks import RegretCallback as RegretCallback
from .training import train as train
from .vec_env import make_vec_env as make_vec_env
