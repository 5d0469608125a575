"""The learners that are shown the cards: `recurrent` and `counter`."""

import signal

import pytest

import bj_agents
from bj_agents.recurrent import RecurrentLearner
from bj_agents.runs.agent import Agent
from bj_agents.runs.algorithms import make_settings
from bj_agents.runs.folder import Run
from bj_gym import card_weights, grade, grade_shoe
from bj_gym.game.env_config import read_config
from bj_gym.game.tasks import TASKS

BOTH = pytest.mark.parametrize("learner", ["recurrent", "counter"])

SMALL = {"decks": 4, "penetration": 0.5, "max_hands": 1}

QUICK = {"rules": SMALL, "n_envs": 32, "batch_size": 8, "grades": 1}


@pytest.mark.parametrize(
    ("learner", "task"), [("recurrent", "memory"), ("counter", "memory-payout")]
)
def test_with_no_arguments_it_trains_on_its_task(learner, task):
    settings = make_settings(learner, {})
    env_config = read_config(settings.env_kwargs | {"reward": settings.reward})
    assert env_config == read_config(TASKS[task].env_kwargs)
    with pytest.raises(ValueError, match="takes no count"):
        make_settings(learner, {"count": "hi-lo"})


@pytest.mark.slow
@BOTH
def test_a_run_learns_stops_resumes_and_loads(tmp_path, learner):
    def stop(status):
        if status.steps > 50_000:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        bj_agents.train(learner, tmp_path, steps=200_000, progress=stop, **QUICK)
    assert 50_000 < bj_agents.load(tmp_path).training["env_steps"] < 60_000
    (point,) = bj_agents.train(learner, tmp_path, resume=True).training["curve"]
    assert point["regret"] == grade_shoe(tmp_path, shoes=256).regret
    assert grade_shoe(tmp_path, shoes=256).playing_loss < grade("mimic", SMALL).regret


@pytest.mark.slow
@BOTH
def test_a_seed_repeats(tmp_path, learner):
    first, again, other = (
        card_weights(
            bj_agents.train(learner, tmp_path / name, steps=6400, seed=seed, **QUICK), shoes=30
        )
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    assert first.weights == again.weights != other.weights


@pytest.mark.parametrize("seed", range(3))
def test_an_untrained_net_does_not_count(tmp_path, seed):
    settings = make_settings("recurrent", {"seed": seed})
    result = card_weights(Agent(Run(tmp_path, settings), RecurrentLearner(settings)), shoes=60)
    print(result)
    assert result.correlation < 0.8


def test_the_counter_keeps_within_its_budget_and_refuses_what_it_cannot_learn_from(tmp_path):
    assert bj_agents.train("counter", tmp_path / "a", steps=70, **QUICK).training["env_steps"] == 64
    for wrong, message in (({"steps": 31}, "takes 32 steps"), ({"reward": "expected"}, "'payout'")):
        with pytest.raises(ValueError, match=message):
            bj_agents.train("counter", tmp_path / "b", **QUICK | wrong)


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"rules": {"decks": 2, "peek": "never", "surrender": "early", "resplit_aces": True}},
        {"rules": {"decks": 2, "peek": "ace", "hit_split_aces": True}, "other_players": 2},
    ],
    ids=["no peek", "others"],
)
def test_the_counter_learns_to_play_under_odd_rules(tmp_path, changes):
    agent = bj_agents.train("counter", tmp_path, steps=4e6, memory_updates=200, grades=1, **changes)
    result = grade_shoe(agent, shoes=2000)
    assert result.share > 0.6, result


def test_a_run_at_a_table_that_has_no_grade_still_trains(tmp_path):
    deep = QUICK | {"rules": {"decks": 1, "penetration": 0.98, "max_hands": 1}}
    training = bj_agents.train("counter", tmp_path, steps=3200, **deep).training
    assert (training["finished"], training["curve"]) == (True, [])
