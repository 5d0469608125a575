"""Agents for bj-gym: the SB3 VecEnv, the trainers and their run folders."""

import lazy_loader

from bj_gym._system.extras import require

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name in ("RegretCallback", "make_vec_env"):
        require("train", "stable_baselines3")
    return _load(name)
