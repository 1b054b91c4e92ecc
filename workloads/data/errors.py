"""The limits and refusals of a workload's data. Each names what was found, and the setting that settles it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ...contracts.errors import ClientError
from ...contracts.tables import folded

MAX_TABLES = 200
MAX_COLUMNS = 1000
MAX_FILES = 10_000  # of one table
MAX_NAME_BYTES = 63  # PostgreSQL cuts longer names short


def unreadable(table: str, problem: str, action: str, cause: str = "") -> ClientError:
    cause = cause or "The files are not laid out as one table, or not as workload.toml and schema.sql say."
    return ClientError("VALIDATION_UNREADABLE_TABLE", f"Table {table}: {problem}.", cause, action, table=table)


def ambiguous(table: str, problem: str, *settings: str, first: str = "") -> ClientError:
    """`first` is a remedy to try before the settings."""
    cause = "The files can be read in more than one way, and a guess could change the data."
    action = f"{first} Otherwise: " * bool(first) + setting(table, *settings)
    return ClientError("VALIDATION_AMBIGUOUS_DATA", f"Table {table}: {problem}.", cause, action, table=table)


def too_many(what: str, limit: int, action: str) -> ClientError:
    cause = "The data is past one of the limits of a workload."
    return ClientError("VALIDATION_DATA_LIMIT", f"There are more than {limit:,} {what}.", cause, action, limit=limit)


def name_problem(name: str) -> str | None:
    if not name or not name.isprintable():
        return "is empty or has a control character"
    return f"is longer than {MAX_NAME_BYTES} bytes" if len(name.encode()) > MAX_NAME_BYTES else None


def distinct_columns(table: str, names: Sequence[str], action: str) -> list[str]:
    """Folded to lower case, since engines disagree on what case means."""
    if len(names) > MAX_COLUMNS:
        raise too_many(f"columns in table {table}", MAX_COLUMNS, "Save the table with only the columns that you query.")
    columns = [folded(name) for name in names]
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise unreadable(table, f"two columns are named {shown(twice[0])}, apart from case and spacing", action)
    return columns


def setting(table: str, *alternatives: str) -> str:
    return f"In workload.toml, under [tables.{toml_key(table)}], set {', or '.join(alternatives)}."


def typed(column: str, sql_type: str) -> str:
    return f'types.{toml_key(column)} = "{sql_type}"'


def null_setting(markers: Iterable[str]) -> str:
    return f"null = {toml_list(markers)}"


def toml_list(texts: Iterable[str]) -> str:
    return json.dumps(list(texts), ensure_ascii=False)


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def shown(value: str) -> str:
    """A user's value, short and with no control characters."""
    return repr(value[:60]) + ("..." if len(value) > 60 else "")
