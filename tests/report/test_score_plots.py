"""`plot_scores`, and `Score.to_frame`."""

from dataclasses import replace

import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from stable_baselines3 import PPO

import bj_agents
import bj_gym


@pytest.fixture(scope="module")
def scores():
    scored = bj_gym.score("play", "mimic")
    return [replace(scored, policy=name, steps=1000) for name in ("one", "two", "three")]


def test_each_learner_has_a_colour_of_its_own(scores):
    (axes,) = bj_gym.plot_scores(scores).axes
    colours = {line.get_label().strip(): to_hex(line.get_color()) for line in axes.lines}
    assert {"one", "two", "three", "ppo", "dqn"} < colours.keys()
    assert len(set(colours.values())) == len(colours)


def test_scores_are_drawn_alone_on_given_axes(scores):
    left, right = (figure := Figure()).subplots(1, 2)
    assert bj_gym.plot_scores(scores, ax=right, baselines=False) is figure
    assert [line.get_label().strip() for line in right.lines] == ["one", "two", "three"]
    assert right.get_legend() and right.get_xlabel() == "training steps" and not left.lines
    with pytest.raises(ValueError, match="one matplotlib Axes"):
        bj_gym.plot_scores(scores, ax=figure)


@pytest.mark.slow
def test_a_frame_tells_the_seeds_apart():
    models = [PPO("MlpPolicy", bj_agents.make_vec_env(1), seed=seed) for seed in (7, 3)]
    frame = bj_gym.score("play", models, name="mine").to_frame()
    assert frame[["learner", "run", "seed"]].to_numpy().tolist() == [["mine", 0, 7], ["mine", 1, 3]]
