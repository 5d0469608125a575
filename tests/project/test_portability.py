"""The code and its tests do not depend on the system's default encoding."""

import ast

from places import ROOT


def test_all_text_is_read_and_written_with_an_encoding():
    """Ruff checks this too, but only where it can tell that the object is a `Path`."""
    missing = []
    for folder in ("bj_gym", "agents", "scripts", "tests"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                method = isinstance(node, ast.Call) and getattr(node.func, "attr", None)
                if needed := {"read_text": 1, "write_text": 2}.get(method):
                    given = len(node.args) + any(each.arg == "encoding" for each in node.keywords)
                    missing += [f"{path}:{node.lineno}"] * (given < needed)
    assert missing == []
