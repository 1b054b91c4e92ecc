"""The values of a workload's parameters: listed in workload.toml, or found by a query on the data."""

import math

from ..sql.determinism import break_ties, why_uncheckable
from ..sql.parameters import Value, as_text
from ..sql.resolution import resolve
from ..sql.statements import invalid_query
from ..sql.translation import translate
from .contents import parameter_query
from .data.source import FolderData
from .scratch import tables_in_duckdb
from .settings import MOST_VALUES, Settings


def values_of(name: str, settings: Settings, data: FolderData) -> list[Value]:
    """Without repeats, and in an order that depends only on the folder's content."""
    given = settings.parameters[name]
    values = _queried(name, settings, data) if isinstance(given, str) else given
    return list({as_text(value): value for value in values}.values())


def _queried(name: str, settings: Settings, data: FolderData) -> list[Value]:
    import duckdb

    text = parameter_query(name, settings)
    statement = resolve(
        text.source, f"select * from ({text.sql.strip().rstrip(';')}\n) as found", text.dialect, data.tables
    )
    if why := why_uncheckable(statement.written):
        raise invalid_query(text.source, "may give other values in each run", why)
    if len(statement.resolved.selects) != 1:
        raise invalid_query(text.source, "must return one column", "Give each parameter a query of its own.")
    break_ties(statement.resolved)
    distinct = f"select distinct v from ({translate(statement, statement.resolved, 'duckdb')}) t(v) where v is not null"
    chosen = f"select v from (from ({distinct}) order by md5(v::varchar) limit {MOST_VALUES}) order by v"
    with tables_in_duckdb(data, statement.tables) as connection:
        try:
            found = connection.sql(chosen).to_arrow_table().column(0).to_pylist()
        except duckdb.Error as error:
            raise invalid_query(text.source, f"failed: {str(error).splitlines()[0][:300]}", "Correct it.") from None
    values = [value for value in found if not isinstance(value, float) or math.isfinite(value)]
    if not values or not isinstance(values[0], Value):
        raise invalid_query(text.source, "gives no text, number or date", "Correct it, or list the values.")
    return values
