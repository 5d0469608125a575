"""`baselines`: the benchmark's published results, as data."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from bj_gym._system.frames import Records

DATA = Path(__file__).with_name("baselines.json")
FORMAT = 1


@dataclass(frozen=True)
class Baseline:
    """One run's score on one task.

    Attributes:
        task: the task's name.
        learner: the algorithm, with its memory if it has one; or a player that is not learned.
        kind: "entry", or "reference" if it had more help than the task's env.
        budget: the steps that it was trained for; 0 if it is not learned.
        seed: that of its training; None if it is not learned.
        steps: the env steps that it took, which are no more than the budget.
        score: as `score` gives it, a fraction.
        stderr: that score's sampling error; 0 where it is exact.
        seconds: the processor time of its training, on one core.
        version: of the bj-gym that made the row.
    """

    task: str
    learner: str
    kind: str
    budget: int
    seed: int | None
    steps: int
    score: float
    stderr: float
    seconds: float
    version: str


def baselines() -> Records[Baseline]:
    """The benchmark's baselines.

    Returns:
        A tuple with a `Baseline` for each task, learner, budget and seed. Its `to_frame()` gives a
        pandas frame.
    """
    return read_rows(DATA)


def read_rows(path: Path) -> Records[Baseline]:
    return Records(Baseline(**row) for row in json.loads(path.read_bytes())["rows"])


def rows_as_json(rows: Iterable[Baseline]) -> bytes:
    """A row to a line, so that a change of one shows as such."""
    lines = ",\n".join(json.dumps(asdict(row)) for row in rows)
    return f'{{"format": {FORMAT}, "rows": [\n{lines}\n]}}\n'.encode()
