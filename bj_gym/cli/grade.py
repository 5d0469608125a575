"""The `bj-gym grade` command."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bj_gym._inputs.errors import InputError, short_repr
from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.values import as_float
from bj_gym._system.progress import note
from bj_gym._system.signals import INTERRUPTED
from bj_gym._system.threads import read_threads
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import matching_files, with_counting, with_policy_options
from bj_gym.cli.output import (
    PICTURE_SUFFIXES,
    note_on_interrupt,
    output_result,
    picture_renderers,
    precision_progress_bar,
    stdout_to_stderr,
    total_progress_bar,
)
from bj_gym.game.counting import NO_COUNTING, Counting

if TYPE_CHECKING:
    from bj_gym.classroom.marking import MarkingConfig
    from bj_gym.loading.options import PolicyOptions


@with_policy_options
@with_counting
def grade(
    policies: Annotated[
        list[str],
        typer.Argument(
            help="The policy to grade. Several policies are graded separately, as a class's "
            f"submissions. {flags.POLICY_HELP}",
            show_default=False,
        ),
    ],
    whole_shoe: flags.WholeShoe = False,
    bets: flags.Bets = None,
    precision: flags.Precision = None,
    shoes: flags.Shoes = None,
    other_players: flags.Others = "0",
    seed: flags.Seed = "0",
    threads: flags.Threads = None,
    time_limit: Annotated[
        str | None,
        option(
            "--time-limit",
            metavar="SECONDS",
            help="When marking a class, the time allowed for each file.  [default: 60]",
        ),
    ] = None,
    pass_mark: Annotated[
        str | None,
        option(
            "--pass-mark",
            metavar="0.8%",
            help="When marking a class, the highest regret that passes. Include the % sign.",
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        option(
            "--out",
            metavar="FILE",
            help="Write the result (.json), a plot (.svg, .pdf, .png) or a class's marks (.csv). "
            "May be repeated.",
        ),
    ] = None,
    as_json: flags.Json = False,
    counting: Counting = NO_COUNTING,
    *,
    options: "PolicyOptions",
) -> None:
    """Measure a policy's regret, and list its costliest mistakes.

    Regret is how much less a policy wins than optimal play does, as a percentage of the bet. By
    default it is the first-round regret, computed exactly for the round after a shuffle. With
    --whole-shoe it is estimated over all the rounds between shuffles.
    """
    from bj_gym.evaluation.exact.grading import Grades, grade_round
    from bj_gym.evaluation.shoes.grading import StoppingRule, grade_shoes, read_sampling_config
    from bj_gym.loading.binding import bind_in_casinos
    from bj_gym.loading.options import playing_alone, with_task
    from bj_gym.report.plots.pictures import ceiling_picture, plot_chart
    from bj_gym.report.terminal.results import grade_text, grades_text, shoe_grade_text

    files, policies, is_pattern = out or [], matching_files(policies), "*" in policies[0]
    is_class = bool(
        policies[1:]
        or is_pattern
        or time_limit
        or pass_mark is not None
        or ".csv" in map(_suffix, files)
    )
    suffixes = ".json", *([".csv"] if is_class else PICTURE_SUFFIXES)
    check_outputs(files, suffixes, [options, policies, counting])
    if is_class and whole_shoe:
        raise InputError(
            "a class is graded on one round; to grade several policies with --whole-shoe, use "
            "bj-gym compare"
        )
    if not whole_shoe and (precision or shoes or bets or other_players != "0"):
        raise InputError("--bets, --precision, --shoes and --other-players need --whole-shoe")
    options = replace(options, bets=bets, counting=counting, other_players=other_players)
    options = options if whole_shoe else playing_alone(options)
    if is_class:
        _mark_class(
            policies, options, _marking_config(time_limit, pass_mark, threads), files, as_json
        )
        return
    with stdout_to_stderr():
        player, *others = bind_in_casinos(
            policies[0], options if whole_shoe else with_task(options)
        )
    if others and whole_shoe:
        raise InputError("name one of the casinos to play in; --whole-shoe takes no list")
    if others:
        check_outputs(files, (".json",), [])
        with stdout_to_stderr():
            grades = Grades(map(grade_round, [player, *others]))
        json_result = {"ev": grades.ev, "regret": grades.regret, "grades": grades}
        output_result(json_result, grades_text(grades), out, as_json)
        return
    if not whole_shoe:
        with stdout_to_stderr():
            result = grade_round(player)
        output_result(
            result, grade_text(result), out, as_json, picture_renderers(lambda: plot_chart(result))
        )
        return
    with stdout_to_stderr(), precision_progress_bar() as progress:
        sampling_config = read_sampling_config(
            player, bets, seed, StoppingRule(precision, shoes, threads)
        )
        shoe_grade = grade_shoes(player, sampling_config, progress)
    output_result(
        shoe_grade,
        shoe_grade_text(shoe_grade),
        out,
        as_json,
        picture_renderers(lambda: ceiling_picture(shoe_grade)),
    )
    if shoe_grade.interrupted:
        raise typer.Exit(INTERRUPTED)


def _suffix(path: Path) -> str:
    return path.suffix.lower()


def _marking_config(
    time_limit: str | None, pass_mark: str | None, threads: str | None
) -> "MarkingConfig":
    from bj_gym.classroom.marking import MarkingConfig

    mark = None
    if pass_mark is not None:
        if not pass_mark.strip().endswith("%"):
            raise InputError(
                f"--pass-mark needs its % sign, as in 0.8%, but is {short_repr(pass_mark)}"
            )
        mark = as_float("--pass-mark, a regret such as 0.5%,", pass_mark, 0, 0.99)
    return MarkingConfig(
        as_float("--time-limit", time_limit or 60, 1, 86_400), mark, read_threads(threads)
    )


def _mark_class(
    files: list[str],
    options: "PolicyOptions",
    config: "MarkingConfig",
    out: list[Path],
    as_json: bool,
) -> None:
    from bj_gym.classroom.marking import NOT_GRADED, mark_all
    from bj_gym.report.marks import marks_csv
    from bj_gym.report.terminal.results import marks_text

    with (
        note_on_interrupt("nothing was marked"),
        total_progress_bar(len(files), "grading") as progress,
    ):
        rows = mark_all(files, options, config, progress)
    ungraded = sum(row["status"] == NOT_GRADED for row in rows)
    renderers = {".csv": lambda: marks_csv(rows)}
    try:
        output_result(
            rows, marks_text(rows), out if ungraded < len(rows) else None, as_json, renderers
        )
    except OSError as error:
        if error.filename:  # The file could not be written, so at least print the marks.
            output_result(rows, marks_text(rows), None, as_json)
        raise
    if ungraded:
        note(
            f"bj-gym: stopped; {len(rows) - ungraded} marks are kept, and {ungraded} files are "
            "not graded"
        )
        raise typer.Exit(INTERRUPTED)
