"""Opens an SB3 model's .zip without running what is in it.

SB3 pickles a few objects. Here a pickle may name arrays, spaces and the stock parts of a net, and
nothing else.
"""

import base64
import io
import json
import pickle
import pkgutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gymnasium import spaces

from bj_gym._inputs.errors import InputError, shown
from bj_gym._system.extras import require
from bj_gym.observation.encoding import Observation

_MOST_BYTES = 2**30
_OF_ARRAYS = {"_frombuffer", "_reconstruct", "scalar", "dtype", "ndarray"}
_OF_NETS = (
    *("gymnasium.spaces.", "stable_baselines3.", "sb3_contrib.", "bj_agents."),
    *("torch.nn.modules.activation", "torch.optim."),
)


@dataclass(frozen=True)
class SavedModel:
    """What a .zip holds, under the names that a live model has for it."""

    name: str
    policy: Any
    _last_obs: Observation
    _last_original_obs: Observation
    num_timesteps: int | None


class _Unused:
    """Stands in for a space's random generator."""

    def __init__(self, *_: object) -> None:
        pass

    __setstate__ = __init__


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        import torch

        if module.startswith("numpy.random."):
            return _Unused
        is_array = module.partition(".")[0] == "numpy" and name in _OF_ARRAYS
        if is_array or (module, name) == ("collections", "OrderedDict"):
            return super().find_class(module, name)
        if module.startswith(_OF_NETS) and name.isidentifier() and "__" not in module:
            found = pkgutil.resolve_name(f"{module}:{name}")
            kinds = spaces.Space, torch.nn.Module, torch.optim.Optimizer
            if isinstance(found, type) and issubclass(found, kinds):
                return found
        raise InputError(f"it needs code of its own, {shown(f'{module}.{name}')}, which is not run")


def load_zip(path: Path) -> SavedModel:
    """A saved model of any algorithm."""
    require("train", "stable_baselines3")
    import torch

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MOST_BYTES:
                raise InputError(f"it unpacks to more than {_MOST_BYTES:,} bytes")
            data, stored = json.loads(archive.read("data")), io.BytesIO(archive.read("policy.pth"))
        kind, options, *arguments = (
            _unpacked(data[name])
            for name in ("policy_class", "policy_kwargs", "observation_space", "action_space")
        )
        if not kind.__module__.startswith("sb3_contrib.ars"):  # That alone has no optimiser.
            arguments.append(lambda _: 0.0)  # the learning rate
        with torch.random.fork_rng(devices=[]):  # Its first weights are drawn, and then replaced.
            net = kind(*arguments, **options)
        net.load_state_dict(torch.load(stored, "cpu", weights_only=True))
        kept = [
            _unpacked(data.get(x)) for x in ("_last_obs", "_last_original_obs", "num_timesteps")
        ]
    except Exception as error:  # zip, pickle and torch each fail in their own way
        raise InputError(
            f"cannot read {path} as an SB3 model ({' '.join(str(error).split())[:160]}); if you "
            "trust the file, load it with its own algorithm's load, and give the model"
        ) from None
    return SavedModel(path.stem, net, *kept)


def _unpacked(item: Any) -> Any:
    if isinstance(item, dict) and ":serialized:" in item:
        return _Unpickler(io.BytesIO(base64.b64decode(item[":serialized:"]))).load()
    return item
