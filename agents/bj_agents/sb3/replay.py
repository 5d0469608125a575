"""Stores a replay buffer in a checkpoint, so that a resumed DQN keeps its experience."""

import io

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer

from bj_gym._compiled.records import Array

_COLUMNS = "actions", "rewards", "dones"


def pack_replay(buffer: ReplayBuffer) -> bytes:
    """The buffer's steps, less the observations after a round's end, which training never reads."""
    steps = {name: getattr(buffer, name)[: buffer.size()] for name in _COLUMNS}
    before = buffer.observations[: buffer.size()].reshape(-1, *buffer.obs_shape)
    after = buffer.next_observations[: buffer.size()][steps["dones"] == 0]
    file = io.BytesIO()
    steps |= _packed("before", before) | _packed("after", after)
    np.savez(file, position=buffer.pos, **steps)
    return file.getvalue()


def unpack_replay(content: bytes, buffer: ReplayBuffer) -> None:
    with np.load(io.BytesIO(content)) as file:
        stored = dict(file)
    size, continues = len(stored["dones"]), stored["dones"] == 0
    for name in _COLUMNS:
        getattr(buffer, name)[:size] = stored[name]
    buffer.observations[:size] = _unpacked("before", stored).reshape(
        *continues.shape, *buffer.obs_shape
    )
    buffer.next_observations[:size][continues] = _unpacked("after", stored)
    buffer.pos, buffer.full = int(stored["position"]), size == buffer.buffer_size


def _packed(name: str, rows: Array) -> dict[str, Array]:
    """Most columns of an observation are flags, and take one bit each. zlib is far slower."""
    ones = rows == 1
    is_flag = (ones | (rows == 0)).all(axis=0)
    parts = {"is_flag": is_flag, "ones": np.packbits(ones), "numbers": rows[:, ~is_flag]}
    return {f"{name}_{part}": array for part, array in parts.items()}


def _unpacked(name: str, stored: dict[str, Array]) -> Array:
    is_flag, ones, numbers = (stored[f"{name}_{part}"] for part in ("is_flag", "ones", "numbers"))
    shape = len(numbers), len(is_flag)
    rows = np.unpackbits(ones, count=shape[0] * shape[1]).reshape(shape).astype(np.float32)
    rows[:, ~is_flag] = numbers
    return rows
