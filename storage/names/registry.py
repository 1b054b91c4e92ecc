"""The rules for one kind of name that a user registers: which are valid, which are taken, and where they are kept."""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from ...contracts.errors import ClientError, invalid, unknown
from ..files import write_atomically
from ..home import folder, home
from ..ownership import is_users_file

_entry_points = cache(entry_points)  # one scan of the installed packages


def installed(kind: str) -> dict[str, EntryPoint]:
    """The benchmarks or platforms that packages provide, ours included, in the order of their names."""
    found = _entry_points().select(group=f"benchgate.{kind}s")
    return {entry.name: entry for entry in sorted(found, key=lambda entry: entry.name)}


def fold(name: str) -> str:
    """Without case and punctuation: `TPC-H` is `tpch`."""
    return re.sub(r"[-_\s]", "", name).lower()


@dataclass(frozen=True, kw_only=True)
class Registry(ABC):
    kind: str
    command: str  # registers a name, which stands in it as `{}`
    pattern: str = r"[a-z0-9][a-z0-9_-]{0,39}"
    rule: str = "Use up to 40 letters, digits and dashes."
    built_in: Callable[[], Iterable[str]] = tuple
    spelling: Callable[[str], str] = str  # names for which it gives the same text are one name
    field: str = "name"  # in the code of a refusal
    taken_code: str = ""  # if not the code of any other refusal
    to_replace: str = "add --replace."

    @abstractmethod
    def names(self) -> list[str]:
        """Those that the user has registered."""

    @abstractmethod
    def write(self, name: str, text: str) -> None:
        """For a name that has passed `check_new`."""

    @abstractmethod
    def _read(self, name: str) -> str: ...

    @abstractmethod
    def _delete(self, name: str) -> None: ...

    def all_names(self) -> list[str]:
        return list(dict.fromkeys([*self.built_in(), *self.names()]))

    def known(self, name: str) -> str | None:
        """The built-in or registered name, as it is spelt there."""
        return next((each for each in self.all_names() if self.spelling(each) == self.spelling(name)), None)

    def check_new(self, name: str, *, replace: bool) -> None:
        if not re.fullmatch(self.pattern, name):
            raise invalid(self.field, f"{name[:80]!r} cannot be used as a name.", self.rule)
        if (taken := self.known(name)) and not (replace and name in self.names()):
            way = f", or {self.to_replace.format(name)}" if name in self.names() else "."
            code = self.taken_code or f"VALIDATION_INVALID_{self.field.upper()}"
            cause = "It is built in." if taken in self.built_in() else "It was registered before."
            raise ClientError(code, f"The name {taken} is taken.", cause, f"Choose another{way}", field=self.field)

    def add(self, name: str, text: str, *, replace: bool) -> None:
        self.check_new(name, replace=replace)
        self.write(name, text)

    def read(self, name: str) -> str:
        if name not in self.names():
            raise self.not_registered(name, self.all_names())
        return self._read(name)

    def remove(self, name: str) -> None:
        if name not in (names := self.names()):
            error = unknown(self.kind, name, names)
            error.message = f"No {self.kind} is registered as {name[:80]!r}."
            raise error
        self._delete(name)

    def not_registered(self, name: str, known: list[str]) -> ClientError:
        error = unknown(self.kind, name, known)
        error.likely_cause = "The name is misspelt, or is not registered in this BENCHGATE_HOME."
        error.action += f" Or register it first: benchgate {self.command.format(shlex.quote(name[:80]))}"
        return error


@dataclass(frozen=True, kw_only=True)
class FileRegistry(Registry):
    """One file for each name. The home may be a project's folder, with files of the same ending."""

    files: str  # their path in the home, with `{}` for the name
    is_ours: Callable[[bytes], object] = lambda _: True
    mode: int = 0o644

    def file(self, name: str) -> Path:
        return home() / self.files.format(name)

    def names(self) -> list[str]:
        found = home().glob(self.files.format("*"))
        return sorted(file.stem for file in found if not is_users_file(file, self.is_ours))

    def write(self, name: str, text: str) -> None:
        folder((file := self.file(name)).parent.name)
        if is_users_file(file, self.is_ours):
            raise invalid(self.field, f"{file} exists, and is no {self.kind} of benchgate's.", "Choose another name.")
        write_atomically(file, text, mode=self.mode)

    def _read(self, name: str) -> str:
        return self.file(name).read_text(encoding="utf-8", errors="replace")

    def _delete(self, name: str) -> None:
        self.file(name).unlink()
