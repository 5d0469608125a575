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
        learner: the algorithm, with its memory cell if it has one, or the name of a policy that is
            not learned.
        kind: "entry" if it learned from the task's env alone, or "reference" if it had other help.
        budget: the training budget in env steps, or 0 for a policy that is not learned.
        seed: the training seed, or None for a policy that is not learned.
        steps: the number of env steps actually taken, which is at most `budget`.
        score: the result of `score`, as a fraction.
        stderr: the standard error of `score`, or 0 if it is exact.
        seconds: the CPU time of the training, on one core.
        version: the version of bj-gym that produced the row.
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
    """Return the benchmark's published baseline results.

    Returns:
        A tuple with a `Baseline` for each task, learner, budget and seed. Its `to_frame()` method
        returns a pandas DataFrame.
    """
    return read_rows(DATA)


def read_rows(path: Path) -> Records[Baseline]:
    return Records(Baseline(**row) for row in json.loads(path.read_bytes())["rows"])


def rows_as_json(rows: Iterable[Baseline]) -> bytes:
    """Serialise the rows as JSON, one to a line, so that a diff shows which rows changed."""
    lines = ",\n".join(json.dumps(asdict(row)) for row in rows)
    return f'{{"format": {FORMAT}, "rows": [\n{lines}\n]}}\n'.encode()
