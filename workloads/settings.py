"""workload.toml."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, Strict, ValidationError, field_validator, model_validator
from sqlglot.dialects import DIALECT_MODULE_NAMES

from ..contracts.errors import ClientError, unknown
from ..storage.text import decoded
from ..storage.toml_files import read_toml
from .data.options import TableOptions, Texts
from .draws import names_in

FILE = "workload.toml"
MOST_VALUES = 10_000
LARGEST_FILE = 2_000_000  # bytes
NOW = "now = 2024-06-01T12:00:00Z"
DIALECT_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}

NAME = re.compile(r"([\w.-]+\.)?[:$?]?([a-z0-9_]+)")  # of a parameter, with its query's if it is for that one only

Scalar = (
    Annotated[bool, Strict()]
    | Annotated[int, Strict()]
    | Annotated[float, Strict()]
    | Annotated[datetime, Strict()]
    | Annotated[date, Strict()]
    | Annotated[str, Strict(), Field(max_length=10_000, pattern=r"^[^\x00]*$")]
)
Listed = Scalar | tuple[Scalar, ...]
Values = Annotated[list[Scalar | tuple[Listed, ...]], Field(min_length=1, max_length=MOST_VALUES)]


def known_dialect(given: str) -> str:
    """As sqlglot spells it."""
    if (name := DIALECT_NAMES.get(given.strip().lower(), given.strip().lower())) not in DIALECT_MODULE_NAMES:
        raise unknown("dialect", given, sorted(DIALECT_MODULE_NAMES))
    return name


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    dialect: str = "duckdb"
    varied_from: Annotated[str, Field(max_length=200)] = ""  # the workload that `workload vary` made it of
    queries: Texts = ()  # patterns, in place of *.sql and queries/
    tables: dict[str, TableOptions] = {}
    now: Annotated[datetime, Strict()] | None = None  # in UTC
    parameters: dict[str, str | Values] = {}  # by key: a name, or several that are drawn together, as in "a,b"
    answers: dict[str, dict[str, Listed]] = {}  # query -> the parameters for which answers/QUERY.csv holds
    weights: dict[str, Annotated[float, Strict(), Field(ge=1e-9, le=1e15)]] = {}

    def listed(self, key: str) -> list[tuple[Any, ...]] | None:
        """A row for each draw. None if a query gives them. `key` may be part of a declared one."""
        declared, columns = self.columns_of(key)
        if isinstance(given := self.parameters[declared], str):
            return None
        rows = (row if "," in declared else (row,) for row in given)
        return [tuple(row[at] for at in columns) for row in rows if isinstance(row, tuple)]

    def columns_of(self, key: str) -> tuple[str, list[int]]:
        """The declared key that has its names, and their places in that."""
        declared = self._keys[key.split(",")[0]]
        return declared, [declared.split(",").index(name) for name in key.split(",")]

    def examples(self, query: str) -> dict[str, Any]:
        """A value for each parameter, with which a query can be parsed before any data is read."""
        return {name: self._examples[full] for name, full in self._names_for(query).items()}

    def keys_of(self, query: str, names: Iterable[str]) -> list[str]:
        """What a query with these parameters draws. Of those that are drawn together, it draws the ones that it has."""
        known = self._names_for(query)
        used = [known[name] for name in names if name in known]
        declared = dict.fromkeys(self._keys[name] for name in used)
        return [",".join(name for name in key.split(",") if name in used) for key in declared]

    def _names_for(self, query: str) -> dict[str, str]:
        """The query's own take the place of those for all queries."""
        parts = [(name, *name.rpartition(".")) for name in self._keys]
        return {name: full for scope in ("", query.lower()) for full, own, _, name in parts if own == scope}

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {name: key for key in self.parameters for name in key.split(",")}

    @cached_property
    def _examples(self) -> dict[str, Any]:
        return {name: rows[0][0] if (rows := self.listed(name)) else 1 for name in self._keys}

    _known_dialect = field_validator("dialect")(known_dialect)

    @field_validator("queries")
    @classmethod
    def _inside_the_folder(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if any(
            not Path(each).parts or Path(each).is_absolute() or re.search(r"[^/]\*\*|\*\*[^/]", each)
            for each in patterns
        ):
            raise ValueError('give patterns that are relative to the folder, like "sql/*.sql"')
        return patterns

    @field_validator("now", mode="before")
    @classmethod
    def _in_utc(cls, given: object) -> datetime:
        try:
            moment = datetime.fromisoformat(str(given))
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            raise invalid_settings("has a now that is no date and time", f"Write it like: {NOW}") from None

    @field_validator("weights", mode="before")
    @classmethod
    def _by_query(cls, given: object) -> object:
        return dict(_flat(given)) if isinstance(given, dict) else given

    @field_validator("parameters", mode="before")
    @classmethod
    def _plain_names(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        keys = [(_key(written), values) for written, values in _flat(given)]
        if twice := [name for name, n in Counter(n for key, _ in keys for n in key.split(",")).items() if n > 1]:
            raise invalid_settings(f"gives values to the parameter {twice[0]} twice", "Keep one. Case does not count.")
        return dict(keys)

    @model_validator(mode="after")
    def _usable_values(self) -> Self:
        for key, given in self.parameters.items():
            for row in () if isinstance(given, str) else given:
                if "," in key and not (isinstance(row, tuple) and len(row) == len(names_in(key))):
                    action = f'Write: "{key}" = [[{", ".join(name.upper() for name in names_in(key))}], ...]'
                    raise invalid_settings(f"must give {key} a value for each name in every draw", action)
                for value in row if isinstance(row, tuple) and "," in key else [row]:
                    _check_list(key, value)
        for own in self.answers.values():
            for name, value in own.items():
                _check_list(name, value)
        return self


def _flat(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `report.1 = 5` as a table in a table."""
    for key, value in table.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) and value else [(prefix + key, value)]


def _key(written: str) -> str:
    """`Late.$1, $2` is `late.1,late.2`."""
    found = [match for name in written.lower().split(",") if (match := NAME.fullmatch(name.strip()))]
    if len(found) <= written.count(","):
        action = 'Use letters, digits and _. For $1 or the first ? of the query late, write "late.1".'
        raise invalid_settings(f"has a parameter named {written[:80]!r}", action)
    return ",".join(f"{match[1] or found[0][1] or ''}{match[2]}" for match in found)


def _check_list(name: str, value: object) -> None:
    if value == ():
        raise invalid_settings(f"has an empty list for the parameter {name}", "Remove it, since SQL has no IN ().")
    kinds = (
        {{int: float, datetime: date}.get(type(each), type(each)) for each in value} if isinstance(value, tuple) else ()
    )
    if len(kinds) > 1 or tuple in kinds:
        action = (
            f'Give each list only texts, only numbers or only dates. To draw several together, write "{name},other".'
        )
        raise invalid_settings(f"has a list of mixed or nested values for the parameter {name}", action)


def invalid_settings(
    problem: str, action: str = "Correct it. docs/guides/workload.md lists the settings."
) -> ClientError:
    return ClientError("WORKLOAD_INVALID", f"{FILE} {problem}.", "A setting is misspelt or has a wrong value.", action)


def read_settings(folder: Path) -> Settings:
    if not (file := folder / FILE).is_file():
        return Settings()
    try:
        return Settings.model_validate(
            read_toml(file, "workload", 'Correct it. Text needs quotes: dialect = "postgres".', LARGEST_FILE)
        )
    except ValidationError as error:
        raise _first_problem(error) from None


@contextmanager
def edited_settings(folder: Path) -> Iterator[Any]:
    """The file as a tomlkit document, which keeps its comments and its order when it is written back."""
    import tomlkit

    file = folder / FILE
    yield (document := tomlkit.parse(decoded(file.read_bytes())[0] if file.exists() else ""))
    file.write_text(tomlkit.dumps(document), "utf-8")


def _first_problem(error: ValidationError) -> ClientError:
    problem = error.errors()[0]
    place = [str(part)[:80] for part in problem["loc"]]
    if problem["type"] == "extra_forbidden":
        known = (TableOptions if place[0] == "tables" else Settings).model_fields
        return invalid_settings(
            f"has the unknown setting {'.'.join(place)}", unknown("setting", place[-1], known).action
        )
    if place[0] == "parameters" and place[1:]:
        action = f"Give a query in quotes, or a list of 1 to {MOST_VALUES:,} texts, numbers or dates, like [1, 2]."
        return invalid_settings(f"has no usable values for the parameter {place[1]}", action)
    if place[0] == "weights" and place[1:]:
        action = f'Give how often it runs, as a number from 1e-9 to 1e15: "{place[1]}" = 1200. Or remove the query.'
        return invalid_settings(f"has no usable weight for {place[1]}", action)
    return invalid_settings(
        f"has an invalid {'.'.join(place[:3])}: {problem['msg'].removeprefix('Value error, ').lower()}"
    )
