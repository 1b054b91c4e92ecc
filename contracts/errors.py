"""The structured error that every failure is reported as, and its four categories."""

import shlex
import sys
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal

Category = Literal["CLIENT", "PLATFORM", "EXECUTION", "SERVER"]
STOPPED = ("RUN_CANCELLED", "RUN_INTERRUPTED")  # the codes of a run that was ended from outside
CHECKOUT = Path(__file__).parents[1]


class BenchgateError(Exception):
    """A failure that says what was seen, why it probably happened and what to do next."""

    category: ClassVar[Category]
    exit_code: ClassVar[int]

    def __init__(self, code: str, message: str, likely_cause: str, action: str, /, **details: Any) -> None:
        super().__init__(code, message, likely_cause, action)
        self.code = code
        self.message = message
        self.likely_cause = likely_cause
        self.action = action
        self.details = details

    def __str__(self) -> str:
        return f"{self.code}: {self.message} {self.action}"

    def as_dict(self) -> dict[str, Any]:
        fields = ("code", "category", "message", "likely_cause", "action", "details")
        return {field: getattr(self, field) for field in fields}

    @staticmethod
    def from_dict(error: Mapping[str, Any]) -> "BenchgateError":
        kinds = {kind.category: kind for kind in (ClientError, PlatformError, ExecutionError, ServerError)}
        texts = (error[field] for field in ("code", "message", "likely_cause", "action"))
        return kinds[error["category"]](*texts, **error["details"])


class ClientError(BenchgateError):
    """The caller must fix the input."""

    category = "CLIENT"
    exit_code = 2


class PlatformError(BenchgateError):
    """The machine needs setting up."""

    category = "PLATFORM"
    exit_code = 3


class ExecutionError(BenchgateError):
    """The run failed."""

    category = "EXECUTION"
    exit_code = 4


class ServerError(BenchgateError):
    """Our fault or Prefect's."""

    category = "SERVER"
    exit_code = 5


def unknown(kind: str, given: object, choices: Iterable[str]) -> ClientError:
    """Refuse a name that is not among the choices, and point to the nearest one."""
    choices = list(choices)
    name = str(given)[:80]
    folded = {choice.lower(): choice for choice in choices}
    nearest = next((folded[match] for match in get_close_matches(name.lower(), folded, n=1, cutoff=0.5)), None)
    hint = f"Did you mean {nearest}? " if nearest else ""
    return ClientError(
        f"VALIDATION_UNKNOWN_{kind.upper()}",
        f"Unknown {kind} {name!r}.",
        f"The name is misspelt, or there is no such {kind} here.",
        f"{hint}Choose from: {', '.join(choices) or '(there are none)'}.",
        given=name,
        valid=choices,
        nearest=nearest,
    )


def invalid(field: str, message: str, action: str) -> ClientError:
    """Refuse a value that cannot be used."""
    cause = "The value is mistyped, or outside what benchgate can run correctly."
    return ClientError(f"VALIDATION_INVALID_{field.upper()}", message, cause, action, field=field)


def cancelled() -> ExecutionError:
    cause = "Someone pressed Ctrl-C or cancelled it, or its runner was stopped."
    return ExecutionError("RUN_CANCELLED", "The run was cancelled.", cause, "Run it again if you still want it.")


def not_installed(code: str, work: str, package: str, *requirements: str, extra: str | None) -> PlatformError:
    message, command = f"{work} needs the Python package {package}.", install_command(*requirements, extra=extra)
    return PlatformError(code, message, "It is not installed in benchgate's environment.", f"Run: {command}")


def install_command(*arguments: str, extra: str | None = None) -> str:
    """For an action: adds packages to the running environment. `extra` is benchgate's extra that has them."""
    if extra and Path(sys.prefix) == CHECKOUT / ".venv":
        return shlex.join([str(CHECKOUT / "bin" / "setup"), extra])
    if find_spec("pip") or not find_spec("uv"):
        return shlex.join([sys.executable, "-m", "pip", "install", *arguments])
    # `uv tool` leaves pip out.
    return shlex.join([sys.executable, "-m", "uv", "pip", "install", *arguments, "--python", sys.executable])
