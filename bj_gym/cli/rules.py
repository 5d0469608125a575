"""The `bj-gym rules` command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bj_gym._inputs.errors import InputError
from bj_gym._inputs.files import check_outputs
from bj_gym._inputs.settings import FORMAT
from bj_gym.cli import flags
from bj_gym.cli.flags import option
from bj_gym.cli.options import chosen_rules
from bj_gym.cli.output import output_result
from bj_gym.game.rule_loading import casinos


def rules(
    casino: Annotated[
        str | None,
        typer.Argument(
            help="A casino's name, or a rules file. Leave it out to list the casinos.",
            show_default=False,
        ),
    ] = None,
    rules: flags.RulesOption = None,
    changes: flags.SetOption = None,
    out: Annotated[
        Path | None,
        option("--out", metavar="FILE", help="Write the rules to a .toml or .json file."),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """List the casinos, or show one set of rules."""
    if casino and rules:
        raise InputError("name the rules once: as an argument, or with --rules")
    from bj_gym.report.data_files import to_json
    from bj_gym.report.terminal.rules import casinos_text, rules_text

    if not (casino or rules or changes or out):
        output_result(casinos(), casinos_text(), None, as_json)
        return
    table_rules = chosen_rules(casino or rules, changes)
    stored = {"format": FORMAT, **asdict(table_rules)}
    toml = "".join(f"{name} = {json.dumps(value)}\n" for name, value in stored.items())
    files = [out] if out else []
    check_outputs(files, (".toml", ".json"), [casino, rules])
    renderers = {".toml": lambda: toml, ".json": lambda: to_json(stored) + "\n"}
    output_result(table_rules, rules_text(table_rules), files, as_json, renderers)
