"""A policy in a user's Python file or module. Loading it runs that code."""

import sys
import traceback
from contextlib import chdir
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from bj_gym._inputs.errors import InputError

_USERS_FILES: set[str] = set()


def is_source(text: str) -> bool:
    where, _, name = text.rpartition(":")
    is_module = all(part.isidentifier() for part in where.split("."))
    return text.endswith(".py") or (name.isidentifier() and (is_module or where.endswith(".py")))


def load_source(text: str) -> object:
    """What `file.py:name`, `module:name` or a bare `file.py`, which means its `policy`, names."""
    where, name = (text, "policy") if text.endswith(".py") else text.rsplit(":", 1)
    try:
        module = _run_file(Path(where).expanduser()) if where.endswith(".py") else _import(where)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        cause = blame(error) or f"{where}: {type(error).__name__}: {error}"
        raise InputError(f"cannot load {cause}") from error
    if name not in vars(module):
        raise InputError(f"{where} has nothing named {name!r}; write {where}:NAME")
    return vars(module)[name]


def blame(error: BaseException) -> str | None:
    """An error in one line, with its place, if it came through a user's code."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in _USERS_FILES]
    if not frames:
        return None
    where = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}"
    return f"{where}: {type(error).__name__}: {error}"


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    path = path.resolve()
    _USERS_FILES.add(str(path))
    spec = spec_from_file_location(f"_policy_{len(_USERS_FILES)}", path)
    assert spec
    sys.modules[spec.name] = module = module_from_spec(spec)
    _search_too(path.parent)
    # Not `exec_module`, whose cached bytecode can miss an edit within the same second.
    code = compile(path.read_bytes(), str(path), "exec")
    try:
        exec(code, vars(module))
    except FileNotFoundError:  # It may load a file that lies beside it.
        if Path.cwd() == path.parent:
            raise
        with chdir(path.parent):
            exec(code, vars(module))
    return module


def _import(name: str) -> ModuleType:
    _search_too(Path.cwd())
    module = import_module(name)
    _USERS_FILES.add(str(module.__file__))
    return module


def _search_too(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
