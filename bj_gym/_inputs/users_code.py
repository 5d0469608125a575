"""Loads an object from a user's Python file or module, and locates the errors in that code."""

import sys
import traceback
from collections.abc import Callable
from contextlib import chdir
from importlib import import_module, invalidate_caches
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any, TypeVar

from bj_gym._inputs.errors import InputError

T = TypeVar("T")

_USERS_FILES: set[str] = set()
_NEVER_SHADOWED = {"__main__", "bj_gym", "bj_agents", "gymnasium", "numba", "numpy", "torch"}
"""Modules that are never shadowed by a file of the same name in the user's folder."""


def find_object(where: str, name: str) -> "tuple[Any, UserModuleContext | None]":
    """Load `name` from a file or module. Returns the object, and the file's context or None."""
    path = Path(where).expanduser().resolve() if where.endswith(".py") else None
    if path and not path.is_file():
        raise InputError(f"there is no file {where}")
    home = UserModuleContext(path.parent) if path else None
    try:
        module = home.call(_run_file, path) if home else _import(where)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        cause = locate_users_error(error) or f"{where}: {type(error).__name__}: {error}"
        raise InputError(f"cannot load {cause}") from error
    if name not in vars(module):
        raise InputError(f"{where} has nothing named {name!r}; write {where}:NAME")
    return vars(module)[name], home


def locate_users_error(error: BaseException) -> str | None:
    """Describe an exception in one line, with the user's file and line; None if there is none."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in _USERS_FILES]
    if not frames:
        return None
    where = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}"
    return f"{where}: {type(error).__name__}: {error}"


class UserModuleContext:
    """The folder of a user's file.

    While the file's code runs, this folder is the working directory, and its modules can be
    imported. Modules of the same name in different folders are kept apart.
    """

    def __init__(self, folder: Path) -> None:
        invalidate_caches()
        plain_folders = {p.name for p in folder.iterdir() if p.name.isidentifier() and p.is_dir()}
        names = {module.name for module in iter_modules([str(folder)])}
        names |= {name for name in plain_folders - sys.modules.keys() if not find_spec(name)}
        self._folder, self._names = folder, names - sys.stdlib_module_names - _NEVER_SHADOWED
        self._helpers: dict[str, ModuleType] = {}

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        others = self._swap(self._helpers)
        sys.path.insert(0, str(self._folder))
        try:
            with chdir(self._folder):
                return function(*arguments)
        finally:
            sys.path.remove(str(self._folder))
            self._helpers = self._swap(others)

    def _swap(self, modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
        """Swap `modules` into `sys.modules` for this folder's names, and return those removed."""
        names = [name for name in sys.modules if name.partition(".")[0] in self._names]
        before = {name: sys.modules.pop(name) for name in names}
        sys.modules.update(modules)
        return before


def _run_file(path: Path) -> ModuleType:
    _USERS_FILES.add(str(path))
    spec = spec_from_file_location(f"_policy_{len(_USERS_FILES)}", path)
    assert spec
    sys.modules[spec.name] = module = module_from_spec(spec)
    # Not `exec_module`, whose cached bytecode can miss an edit within the same second.
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


def _import(name: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    module = import_module(name)
    _USERS_FILES.add(str(module.__file__))
    return module
