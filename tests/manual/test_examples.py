"""The manual's examples run, and print what the manual shows."""

import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from places import PAGES, ROOT

EXAMPLE = re.compile(
    r"^```(?P<language>python|bash|py|sh)(?: title=\"(?P<file>.*?)\")?\n(?P<code>.*?)^```\n"
    r"(?P<block>\n```text(?P<varies> title=\"Your figures will differ\")?\n(?P<shown>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
NUMBER = re.compile(r"-?\d[\d.]*(e-?\d+)?")


def printed_by(example, names):
    if example["file"]:
        Path(example["file"]).write_text(example["code"], "utf-8")
        return ""
    if example["language"].startswith("py"):
        with redirect_stdout(io.StringIO()) as out:
            exec(example["code"], names)
        return out.getvalue()
    command = ["bash", "-ec", example["code"]]
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)


def words(text, varies):
    return (NUMBER.sub("#", text) if varies else text).split()


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_is_shown(page, tmp_path, monkeypatch, request):
    """Blocks marked `python` or `bash` are run, and with --full those marked `py` or `sh` too."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("COLUMNS", "80")
    shutil.copytree(ROOT / "configs", "configs")
    shutil.copytree(ROOT / "scripts", "scripts")
    shutil.copy(ROOT / "docs" / "assignment" / "starter.py", tmp_path)
    names, option = {}, request.config.getoption

    def checked(example):
        is_long = example["language"] in ("py", "sh")
        if is_long and not option("--full"):
            return example[0]
        printed, varies = printed_by(example, names), example["varies"] or ""
        if not example["block"] and (is_long or not printed):
            return example[0]
        if not option("--rewrite"):
            assert words(printed, varies) == words(example["shown"] or "", varies), printed
            return example[0]
        lines = "\n".join(line.rstrip() for line in printed.strip("\n").splitlines())
        return f"{example[0].removesuffix(example['block'] or '')}\n```text{varies}\n{lines}\n```\n"

    text = EXAMPLE.sub(checked, page.read_text("utf-8"))
    if option("--rewrite"):
        page.write_text(text, "utf-8")
