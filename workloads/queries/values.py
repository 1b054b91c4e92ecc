"""The values of a workload's parameters: listed in workload.toml or found by a query, and drawn by a seed."""

import math
from collections.abc import Mapping
from dataclasses import replace

from ...contracts.evidence import ParameterInfo
from ...contracts.workload import Query
from ...sql.determinism import break_ties, why_uncheckable
from ...sql.estimates import estimates_in
from ...sql.parameters import Scalar, Value, as_text
from ...sql.resolution import resolve
from ...sql.statements import invalid_query
from ...sql.translation import translate
from ..contents import Contents, parameter_query
from ..data.source import FolderData
from ..draws import names_in, positions, spread
from ..scratch import tables_in_duckdb
from ..screening import runnable
from ..settings import MOST_VALUES, Settings

Row = tuple[Value, ...]  # a value for each name of a key


def texts_of(row: Row) -> tuple[str, ...]:
    return tuple(map(as_text, row))


class DrawnValues:
    """Each query's draws, with a record of them for the result."""

    def __init__(self, contents: Contents, data: FolderData) -> None:
        self.contents, self.data = contents, data
        used = dict.fromkeys(key for own in contents.parameters.values() for key in own)
        self.values = {key: _all_values(key, contents.settings, data) for key in used}
        self.drawn: dict[str, dict[str, str | list[str]]] = {key: {} for key in used}
        self.values_by_text: dict[tuple[str, tuple[str, ...]], Mapping[str, Value]] = {}

    def parameters_drawn(self) -> dict[str, ParameterInfo]:
        return {name: ParameterInfo(count=len(self.values[name]), drawn=own) for name, own in self.drawn.items()}

    def spread_of_values(self, query: str) -> list[dict[str, Value]]:
        """Sets of its parameters, in which each has all its values, or else some from its first to its last."""
        return [self._values_at(own) for own in spread(query, self._counts(query))]

    def _draw(self, query: str, seed: int | None) -> dict[str, Value]:
        drawn = positions(query, self._counts(query), seed or 0)
        for key, position in drawn.items():
            texts = texts_of(self.values[key][position])
            self.drawn[key][str(position)] = list(texts) if texts[1:] else texts[0]
        return self._values_at(drawn)

    def _counts(self, query: str) -> dict[str, int]:
        return {key: len(self.values[key]) for key in self.contents.parameters[query]}

    def _values_at(self, drawn: Mapping[str, int]) -> dict[str, Value]:
        values = (value for key, at in drawn.items() for value in self.values[key][at])
        return dict(zip(names_in(*drawn), values, strict=True))

    def _texts(self, query: str, values: Mapping[str, Value]) -> tuple[str, ...]:
        return tuple(as_text(values[name]) for name in names_in(*self.contents.parameters[query]))

    def _values_of(self, query: Query) -> Mapping[str, Value]:
        """A resumed run has not drawn them."""
        if values := self.values_by_text.get((query.id, query.parameters)):
            return values
        keys, drawn = self.contents.parameters[query.id], {}
        texts = dict(zip(names_in(*keys), query.parameters, strict=True))
        for key in keys:
            drawn[key] = list(map(texts_of, self.values[key])).index(tuple(texts[name] for name in names_in(key)))
        return self._values_at(drawn)


def _all_values(key: str, settings: Settings, data: FolderData) -> list[Row]:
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
