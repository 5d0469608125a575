"""The child process that grades one submission: a job on stdin, a JSON row on stdout."""

import json
import math
import os
import pickle
import signal
import sys
from typing import Any

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.users_code import locate_users_error
from bj_gym.evaluation.exact.grading import grade_round
from bj_gym.game.rule_loading import rules_name
from bj_gym.loading.binding import bind
from bj_gym.loading.options import PolicyOptions

_GRACE_SECONDS = 5


def main() -> None:
    file, options, seconds, folder = pickle.load(sys.stdin.buffer)
    os.chdir(folder)
    if hasattr(signal, "alarm"):  # The alarm ends this process even if its parent is killed.
        signal.alarm(math.ceil(seconds) + _GRACE_SECONDS)
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answer:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Keep the submission's prints out.
        print(json.dumps(_row(file, options)), file=answer)


def _row(file: str, options: PolicyOptions) -> dict[str, Any]:
    try:
        result = grade_round(bind(file, options))
    except BaseException as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return {"status": "error", "remark": (locate_users_error(error) or cause)[:300]}
    names = "regret", "ev", "agreement", "weighted_agreement", "env_id"
    return {name: getattr(result, name) for name in names} | {
        "status": "graded",
        "remark": "; ".join(
            filter(None, [result.unread, *result.warnings, *map(str, result.mistakes[:1])])
        ),
        "env_kwargs": result.env_kwargs | {"rules": rules_name(result.rules)},
        "rules": rules_name(result.rules),
    }


if __name__ == "__main__":
    main()
