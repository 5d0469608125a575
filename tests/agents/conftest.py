import pytest

from bj_gym.envs.batch import Batch


@pytest.fixture
def env_steps(monkeypatch):
    """Record the env's config and the number of tables at each step that training takes."""
    taken = []

    def counting(method):
        def step(batch, actions, *others):
            taken.append((batch.config, len(actions)))
            return method(batch, actions, *others)

        return step

    monkeypatch.setattr(Batch, "step", counting(Batch.step))
    monkeypatch.setattr(Batch, "step_some", counting(Batch.step_some))
    monkeypatch.setattr("bj_agents.runs.training._Trainer._grade", lambda _: None)
    return taken
