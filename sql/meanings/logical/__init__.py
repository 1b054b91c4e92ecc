"""The rules for JSON, lists, structs, maps, enums and the other logical types.

Each engine has its own words for these, and holds them in its own way. So the `reading_` modules restate what a query
does with them as a few `operations`, before any other rule, and `writing` says those in the engine's words, after all
others.
"""

from functools import cache

from sqlglot import exp

from ..patterns import Rules, Translation
from . import scalars
from .operations import STORED
from .reading_containers import CONTAINERS, as_joins
from .reading_json import JSON
from .writing import WORDS


def read(work: Translation) -> None:
    statement, has_words = work.statement, "json" in WORDS.get(work.target, ())
    known = {(table.name, c.name): c for table in statement.schema for c in table.columns if c.logical}
    for column in statement.resolved.find_all(exp.Column) if known else ():
        if (stored := statement.stored_column(column)) and (own := known.get((stored[0].name, stored[1]))):
            column.meta[STORED] = own
    for select in list(statement.resolved.find_all(exp.Select)) if has_words else ():
        as_joins(select, work)
    _rules(has_words, bool(known)).apply(work)
    if known:
        Rules({"a type that the engine holds as text": {exp.Column: scalars.in_usable_type}}).apply(work)


@cache
def _rules(has_words: bool, has_columns: bool) -> Rules:
    """JSON may also be in a column of text."""
    containers = [JSON, *[CONTAINERS] * has_columns] if has_words else []
    return Rules(*containers, scalars.RULES if has_columns else {})
