"""Loads an SB3 model's .zip without running any code from the file.

SB3 pickles a few objects. The unpickler here accepts only a fixed list of names: arrays, spaces and
the standard parts of a network. Nothing is imported for a name that is not on the list.
"""

import base64
import io
import json
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.tensors import torch_defaults
from bj_gym._system.extras import require
from bj_gym.observation.encoding import Observation

_MAX_BYTES = 2**30
_OPTIMIZERS = "ASGD Adadelta Adagrad Adam AdamW Adamax LBFGS NAdam RAdam RMSprop Rprop SGD"
_ALLOWED = {
    "collections": "OrderedDict",
    "numpy": "dtype ndarray",
    **dict.fromkeys(("numpy.core.multiarray", "numpy._core.multiarray"), "_reconstruct scalar"),
    **dict.fromkeys(("numpy.core.numeric", "numpy._core.numeric"), "_frombuffer"),
    "gymnasium.spaces.box": "Box",
    "gymnasium.spaces.dict": "Dict",
    "gymnasium.spaces.discrete": "Discrete",
    "gymnasium.spaces.multi_binary": "MultiBinary",
    "gymnasium.spaces.multi_discrete": "MultiDiscrete",
    "stable_baselines3.common.policies": "ActorCriticPolicy MultiInputActorCriticPolicy",
    "stable_baselines3.common.torch_layers": "FlattenExtractor CombinedExtractor",
    "stable_baselines3.common.sb2_compat.rmsprop_tf_like": "RMSpropTFLike",
    "stable_baselines3.dqn.policies": "DQNPolicy MultiInputPolicy",
    "sb3_contrib.ars.policies": "ARSPolicy ARSLinearPolicy",
    "sb3_contrib.qrdqn.policies": "QRDQNPolicy MultiInputPolicy",
    "sb3_contrib.common.maskable.policies": "MaskableActorCriticPolicy "
    "MaskableMultiInputActorCriticPolicy",
    "sb3_contrib.common.recurrent.policies": "RecurrentActorCriticPolicy "
    "RecurrentMultiInputActorCriticPolicy",
    "bj_agents.ppo": "LeanPolicy",
    "bj_agents.dqn": "LegalPolicy LinearInShoePolicy",
    "bj_agents.networks": "CentredShares",
    "torch.nn.modules.linear": "Identity",
    "torch.nn.modules.activation": "CELU ELU GELU Hardshrink Hardsigmoid Hardswish Hardtanh "
    "LeakyReLU LogSigmoid LogSoftmax Mish PReLU RReLU ReLU ReLU6 SELU SiLU Sigmoid Softmax "
    "Softmin Softplus Softshrink Softsign Tanh Tanhshrink",
    **{f"torch.optim.{name.lower()}": name for name in _OPTIMIZERS.split()},
    "torch.optim.sparse_adam": "SparseAdam",
    "torch.optim": "Adafactor Muon",
}
"""The names that a pickle may use, by module."""


@dataclass(frozen=True)
class SavedModel:
    """The contents of a .zip, under the attribute names that a live SB3 model uses."""

    name: str
    policy: Any
    exploration_rate: float
    _last_obs: Observation
    num_timesteps: int | None
    seed: int | None

    @property
    def predict(self) -> Any:
        return self.policy.predict


class _Placeholder:
    """A placeholder for a space's pickled random generator, which is not needed."""

    def __init__(self, *_: object) -> None:
        pass

    __setstate__ = __init__


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("numpy.random."):
            return _Placeholder
        if name in _ALLOWED.get(module, "").split():
            return super().find_class(module, name)
        raise InputError(
            f"it needs code of its own, {short_repr(f'{module}.{name}')}, which is not run"
        )


def load_zip(path: Path) -> SavedModel:
    """Load the policy network and metadata from the .zip of any SB3 algorithm."""
    require("train", "stable_baselines3")
    import torch

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_BYTES:
                raise InputError(f"it unpacks to more than {_MAX_BYTES:,} bytes")
            data, weights = json.loads(archive.read("data")), io.BytesIO(archive.read("policy.pth"))
        policy_class, policy_kwargs, *arguments = (
            _deserialize(data[name])
            for name in ("policy_class", "policy_kwargs", "observation_space", "action_space")
        )
        if not policy_class.__module__.startswith("sb3_contrib.ars"):  # Only ARS has no optimiser.
            arguments.append(lambda _: 1e-3)  # a learning rate schedule, which is never used
        with torch_defaults(), torch.random.fork_rng(devices=[]):  # Spare the user's generator.
            net = policy_class(*arguments, **policy_kwargs)
        net.load_state_dict(torch.load(weights, "cpu", weights_only=True))
        facts = [_deserialize(data.get(name)) for name in ("_last_obs", "num_timesteps", "seed")]
        epsilon = float(data.get("exploration_rate", 0))
    except Exception as error:  # zip, pickle and torch each fail in their own way
        raise InputError(
            f"cannot read {path} as an SB3 model ({' '.join(str(error).split())[:160]}); if you "
            "trust the file, load it with its own algorithm, as in PPO.load, and pass the model"
        ) from None
    return SavedModel(path.name.removesuffix(".zip"), net, epsilon, *facts)


def _deserialize(item: Any) -> Any:
    if isinstance(item, dict) and ":serialized:" in item:
        return _Unpickler(io.BytesIO(base64.b64decode(item[":serialized:"]))).load()
    return item
