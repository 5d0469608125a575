"""The process that grades one submission. Its job comes on standard input, and its row goes out."""

import json
import math
import os
import pickle
import signal
import sys
from typing import Any

from bj_gym._inputs.blame import blame
from bj_gym._inputs.errors import InputError
from bj_gym.evaluation.exact.grading import grade_round
from bj_gym.loading.binding import bind
from bj_gym.loading.settling import Terms
from bj_gym.rules import rules_name

_GRACE = 5


def main() -> None:
    file, terms, seconds = pickle.load(sys.stdin.buffer)
    if hasattr(signal, "alarm"):  # So that it ends even if whoever started it has been killed.
        signal.alarm(math.ceil(seconds) + _GRACE)
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answer:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What it prints is no part of its row.
        print(json.dumps(_row(file, terms)), file=answer)


def _row(file: str, terms: Terms) -> dict[str, Any]:
    try:
        found = grade_round(bind(file, terms))
    except BaseException as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return {"status": "error", "remark": (blame(error) or cause)[:300]}
    names = "regret", "ev", "agreement", "weighted_agreement", "env_id"
    return {name: getattr(found, name) for name in names} | {
        "status": "graded",
        "remark": "; ".join(
            filter(None, [found.unread, *found.warnings, *map(str, found.mistakes[:1])])
        ),
        "env_kwargs": found.env_kwargs | {"rules": rules_name(found.rules)},
        "rules": rules_name(found.rules),
    }


if __name__ == "__main__":
    main()
