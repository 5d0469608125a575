"""Optional dependencies."""

from importlib.util import find_spec

from bj_gym._inputs.errors import InputError


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


def require(extra: str, *modules: str) -> None:
    """Raise a one-line error with the install command unless all `modules` are there."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"this needs {module}, from the '{extra}' extra; "
                f'in a clone of bj-gym, run: pip install ".[{extra}]"'
            )
