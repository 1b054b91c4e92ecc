"""Make a difference easy to read: the fewest rows that show it, and the constraints that they would break."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import monotonic

from ...contracts.tables import sql_name
from ...storage.tables.arrow import rows_of
from ..shrinking import Shrinker
from ..shrinking.parts import Subset
from .conditions import Name
from .constraints import Key, Rows, Schema
from .databases import size
from .engines import as_part
from .values import plain

SHRINK_SECONDS = 20
FEW_ROWS = 12


def fewest_rows(schema: Schema, rows: Rows, differs: Callable[[Rows], bool]) -> Rows:
    """No single row can go, and no NULL is there without a reason."""
    deadline = monotonic() + SHRINK_SECONDS

    def shows(candidate: Rows) -> bool:
        return schema.keys_hold(candidate) and differs(candidate)

    def plain_rows(subset: Subset) -> Rows:
        return {name: rows_of(part.rows) for name, part in subset.items()}

    def shrunk(start: Rows) -> Rows:
        subset = {name: as_part(schema.tables[name], own) for name, own in start.items()}
        return plain_rows(Shrinker(subset, lambda each: shows(plain_rows(each)), lambda *_: None, deadline).shrink())

    rows = shrunk(rows)
    while size(rows) <= FEW_ROWS and monotonic() < deadline:
        if not (smaller := next(filter(shows, _without_a_parent(schema, rows)), None)):
            return _without_needless_nulls(schema, rows, shows)
        rows = shrunk(smaller)
    return rows


def _without_a_parent(schema: Schema, rows: Rows) -> Iterator[Rows]:
    """Its children point to another row instead, or to none."""
    for child, parent in schema.references:
        keys = schema.values(parent, rows[parent.table])
        may_be_null = all(schema.column(child.table, name).nullable for name in child.columns)
        for gone, key in enumerate(keys):
            for other in [each for each in keys if each != key] + [(None,) * len(key)] * may_be_null:
                changed = rows
                for number, own in enumerate(schema.values(child, rows[child.table])):
                    for name, value in zip(child.columns, other, strict=True) if own == key else ():
                        changed = _with_value(schema, changed, (child.table, name), number, value)
                if None not in other or may_be_null:
                    yield {**changed, parent.table: [row for n, row in enumerate(changed[parent.table]) if n != gone]}


def _without_needless_nulls(schema: Schema, rows: Rows, shows: Callable[[Rows], bool]) -> Rows:
    for name, number in list(_nulls(schema, rows)):
        filled = (_with_value(schema, rows, name, number, value) for value in plain(schema.column(*name))[:2])
        rows = next(filter(shows, filled), rows)
    return rows


def _nulls(schema: Schema, rows: Rows) -> Iterator[tuple[Name, int]]:
    for table, own in rows.items():
        for number, row in enumerate(own):
            columns = zip(schema.tables[table].column_names, row, strict=True)
            yield from (((table, column), number) for column, value in columns if value is None)


def _with_value(schema: Schema, rows: Rows, name: Name, number: int, value: object) -> Rows:
    own, at = list(rows[name[0]]), schema.position(*name)
    own[number] = (*own[number][:at], value, *own[number][at + 1 :])
    return {**rows, name[0]: own}


def broken_constraints(
    schema: Schema, rows: Rows, read: Sequence[Name], joins: Sequence[tuple[Name, Name]]
) -> Iterator[tuple[str, Schema]]:
    """Constraints on the columns that the texts read, which these rows would break. Each with the stricter schema."""
    for table, column in dict.fromkeys(name for name, _ in _nulls(schema, rows) if name in read):
        yield f"{sql_name(table)}.{sql_name(column)} NOT NULL", schema.with_not_null(table, column)
    for table in rows:
        joined = tuple(dict.fromkeys(one[1] for one, _ in joins if one[0] == table))
        every = tuple(column for own, column in read if own == table)
        for columns in dict.fromkeys([*((column,) for column in (*joined, *every)), joined, every]):
            if columns and schema.repeats(key := Key(table, columns), rows):
                yield f"{sql_name(table)} UNIQUE {key}", replace(schema, unique=(*schema.unique, key))
    for (table, column), (other, target) in joins:
        child, parent = Key(table, (column,)), Key(other, (target,))
        if parent in schema.unique and schema.orphans(child, parent, rows):
            stricter = replace(schema, references=(*schema.references, (child, parent)))
            yield f"{sql_name(table)} FOREIGN KEY {child} REFERENCES {sql_name(other)} {parent}", stricter
