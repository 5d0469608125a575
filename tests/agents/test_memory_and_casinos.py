"""Learners that are shown the cards, or several casinos."""

import numpy as np
import pytest

import bj_agents
from bj_gym import grade, load_rules, simulate
from bj_gym.game.counting import HI_LO


@pytest.mark.slow
def test_an_agent_that_is_shown_only_cards_learns_to_count_them(tmp_path):
    agents = [
        bj_agents.train(
            "linear",
            tmp_path / kind,
            rules="caesars",
            steps=3_000_000,
            bets=(1, 8),
            grades=1,
            **{kind: True},
        )
        for kind in ("show_cards", "composition")
    ]
    remembering = bj_agents.load(tmp_path / "show_cards")
    assert np.corrcoef(remembering.tags, HI_LO.tags)[0, 1] > 0.85
    for agent in (remembering, agents[1]):
        bets = {row.true_count: row.mean_bet for row in simulate(agent, rounds=100_000).by_count}
        assert bets[-5] < 1.5 < 7 < bets[6]
    # A shuffle clears its memory, so with one after every round its bet never varies.
    assert simulate(remembering, load_rules("caesars", penetration=0), 5000).mean_bet in (1, 8)


def test_one_net_trains_on_a_list_of_casinos(tmp_path):
    options = {
        "rules": ["caesars", "european"],
        "observe_rules": True,
        "n_envs": 64,
        "batch_size": 64,
    }
    bj_agents.train("dqn", tmp_path, steps=2000, grades=1, **options)
    agent = bj_agents.load(tmp_path)
    assert grade(agent).regret == agent.training["curve"][-1]["regret"]
