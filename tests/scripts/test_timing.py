"""The benchmark's list of interfaces is complete."""

import re

import gymnasium as gym
import pytest

import bj_agents
import bj_gym
from bj_gym.engine.start_options import START_KEYS
from bj_gym.game.env_config import FORMS
from timing.interfaces import ROWS
from timing.take_turns import TARGETS


def test_every_public_interface_is_timed(cli):
    functions = {*bj_gym.__all__, *bj_agents.__all__} - {"Action", "Policy", "Rules"}
    commands = re.findall(r"^  ([a-z][a-z-]+)  ", cli("--help"), re.MULTILINE)
    ids = [name for name, spec in gym.registry.items() if "bj_gym" in str(spec.entry_point)]
    wanted = [f"`{name}`" for name in functions] + [f"`bj-gym {name}`" for name in commands]
    for group in ("one env", "vector env"):
        wanted += [f"{group}: {name}," for name in ids]
        wanted += [f"{group}: {form} observations" for form in FORMS[1:]]
        wanted += [f"{group}: reset with .*{key}" for key in (*START_KEYS, "cards")]
    wanted += ["same-step autoreset", "disabled autoreset", *TARGETS]
    assert len(commands) > 20
    assert [name for name in wanted if not any(re.search(name, row) for row in ROWS)] == []


@pytest.mark.slow
def test_the_env_rows_run():
    for name, make in ROWS.items():
        if "env: " in name and name.endswith("small"):
            assert make()() > 0, name
