"""The values of a workload's parameters: listed in workload.toml, or found by a query on the data."""

import math
from dataclasses import replace

from ..sql.determinism import break_ties, why_uncheckable
from ..sql.estimates import estimates_in
from ..sql.parameters import Scalar, Value, as_text
from ..sql.resolution import resolve
from ..sql.statements import invalid_query
from ..sql.translation import translate
from .contents import parameter_query
from .data.source import FolderData
from .draws import names_in
from .scratch import tables_in_duckdb
from .screening import runnable
from .settings import MOST_VALUES, Settings

Row = tuple[Value, ...]  # a value for each name of a key


def texts_of(row: Row) -> tuple[str, ...]:
    return tuple(map(as_text, row))


def values_of(key: str, settings: Settings, data: FolderData) -> list[Row]:
    """Without repeats, and in an order that depends only on the folder's content."""
    return list({texts_of(row): row for row in settings.listed(key) or _queried(key, settings, data)}.values())


def _queried(key: str, settings: Settings, data: FolderData) -> list[Row]:
    import duckdb

    declared, wanted = settings.columns_of(key)
    text, names = parameter_query(declared, settings), [f"v{at}" for at in range(len(names_in(declared)))]
    sql = runnable(replace(text, sql=text.sql.strip().rstrip(";")), {}, settings.now, data.tables)
    statement = resolve(text.source, f"select * from ({sql}\n) as found", text.dialect, data.tables)
    estimate = "It has an estimate. Use the exact function." * bool(estimates_in(statement.written))
    if why := why_uncheckable(statement.written) or estimate:
        raise invalid_query(text.source, "may give other values in each run", why)
    if len(statement.resolved.selects) != len(names):
        problem = f"must return {len(names)} columns" if names[1:] else "must return one column"
        raise invalid_query(text.source, problem, 'Give it a name for each column, as in "since,until".')
    break_ties(statement.resolved)
    rows = f"({translate(statement, statement.resolved, 'duckdb')}) t({', '.join(names)})"
    distinct = f"select distinct * from {rows} where columns(*) is not null"
    shuffled = f"md5({' || '.join(f'{name}::varchar' for name in names)}), columns(*)"
    chosen = f"from (from ({distinct}) order by {shuffled} limit {MOST_VALUES}) order by all"
    with tables_in_duckdb(data, statement.tables) as connection:
        try:
            columns = connection.sql(chosen).to_arrow_table().columns
        except duckdb.Error as error:
            raise invalid_query(text.source, f"failed: {str(error).splitlines()[0][:300]}", "Correct it.") from None
    found = zip(*(columns[at].to_pylist() for at in wanted), strict=True)
    values = [tuple(tuple(each) if isinstance(each, list) else each for each in row) for row in found]
    if not (usable := [row for row in values if all(map(_is_usable, row))]):
        raise invalid_query(text.source, "gives no text, number or date", "Correct it, or list the values.")
    return usable


def _is_usable(value: object) -> bool:
    items = value if isinstance(value, tuple) and value else [value]
    return all(math.isfinite(item) if isinstance(item, float) else isinstance(item, Scalar) for item in items)
