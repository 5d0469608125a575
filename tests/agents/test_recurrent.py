"""The net that counts, and the agents that come trained."""

import math
import signal
from importlib.util import find_spec

import numpy as np
import pytest

import bj_agents
from bj_agents.agent import SHIPPED, Agent
from bj_agents.recurrent import RecurrentLearner
from bj_agents.registry import make_settings
from bj_agents.runs import Run
from bj_gym import card_weights, grade, grade_shoe, plot_card_weights, simulate
from bj_gym.benchmark.tasks import TASKS
from bj_gym.config import read_config
from bj_gym.loading.sources import PRETRAINED

COUNTER = "pretrained-counter"

SMALL = {"decks": 4, "penetration": 0.5, "max_hands": 1}

QUICK = {"rules": SMALL, "n_envs": 32, "batch_size": 8, "grades": 1}


def test_with_no_arguments_it_trains_on_the_memory_task():
    settings = make_settings("recurrent", {})
    own = read_config(settings.env_kwargs | {"reward": settings.reward})
    assert own == read_config(TASKS["memory"].env_kwargs)
    with pytest.raises(ValueError, match="from the cards alone"):
        make_settings("recurrent", {"count": "hi-lo"})


def test_a_run_learns_stops_resumes_and_loads(tmp_path):
    def stop(status):
        if status.steps > 50_000:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        bj_agents.train("recurrent", tmp_path, steps=200_000, progress=stop, **QUICK)
    assert 50_000 < bj_agents.load(tmp_path).training["env_steps"] < 60_000
    (point,) = bj_agents.train("recurrent", tmp_path, resume=True).training["curve"]
    assert point["regret"] == grade_shoe(tmp_path, shoes=256).regret
    assert grade_shoe(tmp_path, shoes=256).playing_loss < grade("mimic", SMALL).regret


def test_a_seed_repeats(tmp_path):
    first, again, other = (
        card_weights(
            bj_agents.train("recurrent", tmp_path / name, steps=1, seed=seed, **QUICK), shoes=30
        )
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    assert first.weights == again.weights != other.weights


@pytest.mark.parametrize("seed", range(3))
def test_an_untrained_net_does_not_count(tmp_path, seed):
    settings = make_settings("recurrent", {"seed": seed})
    found = card_weights(Agent(Run(tmp_path, settings), RecurrentLearner(settings)), shoes=60)
    print(found)
    assert found.correlation < 0.8


def test_the_trained_nets_card_weights_are_the_effects_of_removal(cli):
    found = card_weights(COUNTER)
    assert found.correlation > 0.97
    assert found.weights == pytest.approx(found.effects_of_removal, abs=0.0015)
    assert min(row.strength for row in found.by_age) > 0.7
    assert "true %" in cli("weights", COUNTER, "--shoes", 30)
    assert "no worth" in cli("weights", "hi-lo", status=2)


def test_card_weights_find_the_tags_and_the_fading_of_a_known_counter():
    class Forgetful:
        env_kwargs = TASKS["memory"].env_kwargs
        tags = np.array([-2, 0, 0, 1, 3, 2, 0, 0, 0, -1])

        def worth(self, seen, state=None):
            shown = seen[:, 48:58]
            count = shown @ self.tags + (0 if state is None else 0.9 * state[0][0])
            return count / 1000, (count[None],)

        def predict(self, seen, state=None):
            return np.zeros(len(seen), int), self.worth(seen, state)[1]

    found = card_weights(Forgetful(), shoes=100)
    assert np.divide(found.weights, found.weights[3]) == pytest.approx(Forgetful.tags, abs=1e-6)
    strengths = [row.strength for row in found.by_age]
    assert strengths == sorted(strengths, reverse=True)
    assert len(plot_card_weights(COUNTER).axes) == 3


def test_its_win_in_real_money_agrees_with_its_grade_and_beats_hi_lo():
    graded, played = grade_shoe(COUNTER, shoes=4096), simulate(COUNTER, rounds=10**6)
    assert graded.ev == pytest.approx(played.ev, abs=3 * math.hypot(graded.stderr, played.stderr))
    assert graded.share > grade_shoe("hi-lo", bets=(1, 8), shoes=4096).share + 0.1


def test_with_a_shuffle_after_every_round_it_does_not_win():
    found = grade_shoe(COUNTER, env_kwargs={"shuffle": "round"}, shoes=20_000)
    assert found.interval[1] < 0


def test_with_its_state_wiped_at_every_round_it_is_no_better_than_no_memory():
    class Wiped:
        agent = bj_agents.load(COUNTER)
        env_kwargs = agent.env_kwargs

        def predict(self, seen, state=None):
            is_bet = seen[:, 30] == 0
            seen = np.where(is_bet[:, None] & (np.arange(63) < 58), 0, seen)
            return self.agent.predict(seen, state, is_bet)

    wiped, basic = (grade_shoe(each, None, (1, 8), shoes=2048) for each in (Wiped(), "basic"))
    assert wiped.ev < basic.ev + 3 * math.hypot(wiped.stderr, basic.stderr) < 0


def test_it_can_be_watched_at_the_table(cli):
    text = cli("play", "--agent", COUNTER, "--fast", "--rounds", 120, "--seed", 0)
    assert ("$8" in text, "Rounds played: 120" in text) == (True, True)


def test_the_trained_agents_are_small_and_good(cli, monkeypatch):
    assert sorted(path.name for path in SHIPPED.iterdir()) == sorted(PRETRAINED)
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 2 * 10**6
    assert max(grade(name).regret for name in ("pretrained-ppo", "pretrained-dqn")) < 0.00012
    assert "did you mean 'pretrained-ppo'" in cli("grade", "pretrained_pp", status=2)
    without = lambda name: None if name in ("torch", "sb3_contrib") else find_spec(name)  # noqa: E731
    monkeypatch.setattr("bj_gym._system.extras.find_spec", without)
    for name in PRETRAINED:
        assert "[train]" in cli("grade", name, status=2)
