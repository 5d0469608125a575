"""Rules and casinos, for the terminal."""

from dataclasses import asdict, fields

from rich.console import Group

from bj_gym._system.tables import heading, table
from bj_gym.game.rule_loading import casinos, rules_name
from bj_gym.game.rules import Rules


def casinos_text() -> Group:
    rows = [["casino", "differences from the default rules"]]
    for name, casino in casinos().items():
        differences = asdict(casino.rules).items() - asdict(Rules()).items()
        text = ", ".join(f"{rule}={value}".lower() for rule, value in sorted(differences))
        rows.append([f"{name}*" if casino.basis.startswith("Reconstruction") else name, text])
    return Group(
        table(rows, numbers=False),
        "\n* Reconstructions, typical of the period: the 1989 manual names these casinos, but the "
        "file with their flags could not be found. `bj-gym rules NAME` shows all of a casino's "
        "rules, and their source.",
    )


def rules_text(rules: Rules) -> Group:
    name = rules_name(rules)
    rows = [
        [f.name, str(getattr(rules, f.name)).lower(), f.metadata["meaning"]] for f in fields(rules)
    ]
    known = casinos().get(name)
    basis = [f"\n{known.title}. {known.basis}"] if known and known.rules == rules else []
    return Group(heading(name), table([["rule", "value", "meaning"], *rows], numbers=False), *basis)
