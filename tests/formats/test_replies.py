"""A language model's replies."""

import pytest

from bj_gym import Action
from bj_gym.formats.replies import play_named


@pytest.mark.parametrize(
    ("reply", "play"),
    [
        ("Hit.", "HIT"),
        ("[hit]", "HIT"),
        ("**Stay**", "STAND"),
        ("I would double down", "DOUBLE"),
        ('{"action": "double_down"}', "DOUBLE"),
        ("Hit or stand? <action>double</action>", "DOUBLE"),
        ("<think>hit, or stand</think> Standing is best.", "STAND"),
        ("No insurance, thanks", "STAND"),
        ("Take insurance", "INSURANCE"),
        ("hit, stand", None),
        ("[hit] [stand]", None),
        ("Don't hit", None),
        ("Split, or else hit", None),
        ("split", None),
        ("I understand the white chips", None),
        ("", None),
    ],
)
def test_replies_are_read_and_never_guessed_at(reply, play):
    assert play_named(reply, 0b100111) == (play and Action[play])
