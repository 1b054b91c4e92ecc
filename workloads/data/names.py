"""Names of tables and columns are folded to lower case, since engines disagree on what case means."""

from collections import Counter
from collections.abc import Sequence

from ...contracts.tables import folded
from .errors import MAX_COLUMNS, MAX_NAME_BYTES, shown, too_many, unreadable


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def name_problem(name: str) -> str | None:
    if not name or not name.isprintable():
        return "is empty or has a control character"
    return f"is longer than {MAX_NAME_BYTES} bytes" if len(name.encode()) > MAX_NAME_BYTES else None


def distinct_columns(table: str, names: Sequence[str], action: str) -> list[str]:
    """The folded names, which must differ."""
    if len(names) > MAX_COLUMNS:
        raise too_many(f"columns in table {table}", MAX_COLUMNS, "Save the table with only the columns that you query.")
    columns = [folded(name) for name in names]
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise unreadable(table, f"two columns are named {shown(twice[0])}, apart from case and spacing", action)
    return columns
