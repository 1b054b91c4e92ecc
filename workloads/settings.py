"""workload.toml."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, Strict, ValidationError, field_validator
from sqlglot.dialects import DIALECT_MODULE_NAMES

from ..contracts.errors import ClientError, unknown
from ..storage.toml_files import read_toml
from .data.options import TableOptions, Texts

FILE = "workload.toml"
MOST_VALUES = 10_000
DIALECT_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}

Listed = (
    Annotated[bool, Strict()]
    | Annotated[int, Strict()]
    | Annotated[float, Strict()]
    | Annotated[datetime, Strict()]
    | Annotated[date, Strict()]
    | Annotated[str, Strict(), Field(max_length=10_000, pattern=r"^[^\x00]*$")]
)


def known_dialect(given: str) -> str:
    """As sqlglot spells it."""
    if (name := DIALECT_NAMES.get(given.strip().lower(), given.strip().lower())) not in DIALECT_MODULE_NAMES:
        raise unknown("dialect", given, sorted(DIALECT_MODULE_NAMES))
    return name


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    dialect: str = "duckdb"
    queries: Texts = ()  # patterns, in place of *.sql and queries/
    tables: dict[str, TableOptions] = {}
    parameters: dict[str, str | Annotated[list[Listed], Field(min_length=1, max_length=MOST_VALUES)]] = {}
    answers: dict[str, dict[str, Listed]] = {}  # query -> the parameters for which answers/QUERY.csv holds

    @property
    def examples(self) -> dict[str, Any]:
        """A value for each parameter, with which a query can be parsed before any data is read."""
        return {name: 1 if isinstance(given, str) else given[0] for name, given in self.parameters.items()}

    @field_validator("dialect")
    @classmethod
    def _known_dialect(cls, given: str) -> str:
        return known_dialect(given)

    @field_validator("queries")
    @classmethod
    def _inside_the_folder(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if any(
            not Path(each).parts or Path(each).is_absolute() or re.search(r"[^/]\*\*|\*\*[^/]", each)
            for each in patterns
        ):
            raise ValueError('give patterns that are relative to the folder, like "sql/*.sql"')
        return patterns

    @field_validator("parameters")
    @classmethod
    def _plain_names(cls, given: dict[str, Any]) -> dict[str, Any]:
        if len({name.lower() for name in given if name.isascii() and name.isidentifier()}) < len(given):
            raise ValueError("names must be letters, digits and _, and differ by more than their case")
        return {name.lower(): values for name, values in given.items()}


def invalid_settings(
    problem: str, action: str = "Correct it. docs/guides/workload.md lists the settings."
) -> ClientError:
    return ClientError("WORKLOAD_INVALID", f"{FILE} {problem}.", "A setting is misspelt or has a wrong value.", action)


def read_settings(folder: Path) -> Settings:
    if not (file := folder / FILE).is_file():
        return Settings()
    try:
        return Settings.model_validate(
            read_toml(file, "workload", 'Correct it. Text needs quotes: dialect = "postgres".')
        )
    except ValidationError as error:
        raise _first_problem(error) from None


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
    return invalid_settings(
        f"has an invalid {'.'.join(place[:3])}: {problem['msg'].removeprefix('Value error, ').lower()}"
    )
