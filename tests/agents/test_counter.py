"""The pretrained counter, and the other pretrained agents."""

import math
from importlib.util import find_spec

import gymnasium as gym
import numpy as np
import pytest

import bj_agents
from bj_agents import counter
from bj_agents.runs.agent import SHIPPED
from bj_gym import Action, card_weights, grade, grade_shoe, plot_card_weights, simulate, solve
from bj_gym.game.cards import full_shoe
from bj_gym.game.tasks import TASKS
from bj_gym.loading.sources import PRETRAINED

COUNTER = "pretrained-counter"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hand", "up", "play"),
    [("T 6", "T", "hit"), ("T 3", "2", "stand"), ("6 5", "7", "double"), ("8 8", "9", "split")],
)
def test_its_values_and_slopes_are_the_solvers(hand, up, play):
    agent, action = bj_agents.load(COUNTER), Action[play.upper()]
    obs, _ = gym.make("CasinoBlackjack-v0").reset(options={"hand": hand, "up": up})
    (state,) = agent._learner._states(obs[None])
    value, *slopes = agent._learner.net.table[counter._CELL[state, action]].tolist()
    full = np.array(full_shoe(6))
    true = solve("stardust").values(hand, up)[action]
    assert value == pytest.approx(true, abs=0.02)
    for card in (4, 9):  # with eight fives or eight tens fewer
        shoe = full - 8 * (np.arange(10) == card)
        moved = solve("stardust", shoe.tolist()).values(hand, up)[action] - true
        assert slopes @ (shoe / shoe.sum() - full / 312) == pytest.approx(moved, rel=0.2, abs=0.004)


@pytest.mark.slow
def test_the_trained_nets_card_weights_are_the_effects_of_removal(cli):
    result = card_weights(COUNTER)
    assert result.correlation > 0.97
    assert result.weights == pytest.approx(result.effects_of_removal, abs=0.0015)
    assert min(row.strength for row in result.by_age) > 0.7
    assert "true %" in cli("weights", COUNTER, "--shoes", 30)
    assert "no worth" in cli("weights", "hi-lo", status=2)


@pytest.mark.slow
def test_card_weights_find_the_tags_and_the_fading_of_a_known_counter():
    class Forgetful:
        env_kwargs = TASKS["memory"].env_kwargs
        tags = np.array([-2, 0, 0, 1, 3, 2, 0, 0, 0, -1])

        def worth(self, obs, state=None):
            shown = obs[:, 48:58]
            count = shown @ self.tags + (0 if state is None else 0.9 * state[0][0])
            return count / 1000, (count[None],)

        def predict(self, obs, state=None):
            return np.zeros(len(obs), int), self.worth(obs, state)[1]

    result = card_weights(Forgetful(), shoes=100)
    assert np.divide(result.weights, result.weights[3]) == pytest.approx(Forgetful.tags, abs=1e-6)
    strengths = [row.strength for row in result.by_age]
    assert strengths == sorted(strengths, reverse=True)
    assert len(plot_card_weights(COUNTER).axes) == 3


@pytest.mark.slow
def test_its_win_in_real_money_agrees_with_its_grade_and_beats_hi_lo():
    graded, played = grade_shoe(COUNTER, shoes=4096), simulate(COUNTER, rounds=10**6)
    assert graded.ev == pytest.approx(played.ev, abs=3 * math.hypot(graded.stderr, played.stderr))
    assert graded.share > grade_shoe("hi-lo", bets=(1, 8), shoes=4096).share + 0.1


@pytest.mark.slow
def test_with_a_shuffle_after_every_round_it_does_not_win():
    result = grade_shoe(COUNTER, env_kwargs={"shuffle": "round"}, shoes=20_000)
    assert result.interval[1] < 0


@pytest.mark.slow
def test_with_its_state_wiped_at_every_round_it_is_no_better_than_no_memory():
    class Wiped:
        agent = bj_agents.load(COUNTER)
        env_kwargs = agent.env_kwargs

        def predict(self, obs, state=None):
            is_bet = obs[:, 30] == 0
            obs = np.where(is_bet[:, None] & (np.arange(63) < 58), 0, obs)
            return self.agent.predict(obs, state, is_bet)

    wiped, basic = (grade_shoe(policy, None, (1, 8), shoes=2048) for policy in (Wiped(), "basic"))
    assert wiped.ev < basic.ev + 3 * math.hypot(wiped.stderr, basic.stderr) < 0


@pytest.mark.slow
def test_it_can_be_watched_at_the_table(cli):
    text = cli("play", "--agent", COUNTER, "--fast", "--rounds", 120, "--seed", 0)
    assert ("$8" in text, "Rounds played: 120" in text) == (True, True)


@pytest.mark.slow
def test_the_trained_agents_are_small_and_good(cli, monkeypatch):
    assert sorted(path.name for path in SHIPPED.iterdir()) == sorted(PRETRAINED)
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 2 * 10**6
    assert max(grade(name).regret for name in ("pretrained-ppo", "pretrained-dqn")) < 0.00012
    assert "did you mean 'pretrained-ppo'" in cli("grade", "pretrained_pp", status=2)
    without = lambda name: None if name in ("torch", "sb3_contrib") else find_spec(name)  # noqa: E731
    monkeypatch.setattr("bj_gym._system.extras.find_spec", without)
    for name in PRETRAINED:
        assert "[train]" in cli("grade", name, status=2)
