"""Agents for bj-gym: the SB3 VecEnv, the trainers and their run folders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bj_gym._system.extras import require

if TYPE_CHECKING:
    from bj_agents.agent import load
    from bj_agents.callbacks import RegretCallback
    from bj_agents.training import train
    from bj_agents.vec_env import make_vec_env

__all__ = ["RegretCallback", "load", "make_vec_env", "train"]

# Loaded on first use, so that tabular runs never wait for torch.
_LAZY = {
    "RegretCallback": "callbacks",
    "load": "agent",
    "make_vec_env": "vec_env",
    "train": "training",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'bj_agents' has no attribute {name!r}")
    if name in ("RegretCallback", "make_vec_env"):
        require("train", "stable_baselines3")
    return getattr(import_module(f"bj_agents.{_LAZY[name]}"), name)
