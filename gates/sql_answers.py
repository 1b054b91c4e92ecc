"""Compare the result of an agent's query with that of a reference query. The SQL match hosts this in a process."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
from sqlglot import exp

from ..agents.evaluators.sql_host import DatabaseFile, DuckDBFile, NoResult, SQLiteFile
from ..agents.evaluators.sqlite_files import is_sqlite
from ..agents.records import PASSED, Grade
from ..contracts.answers import AnswerRules
from ..contracts.counting import counted
from ..sql.bounds.steady_forms import whole_forms
from ..sql.statements import if_possible
from ..sql.translation import written_out
from ..storage.tables.arrow import rows_of
from .answers import compare, is_empty
from .equivalence.differences import ORDINARY_SIZE
from .equivalence.text_to_sql import as_written, difference_on_generated

MOST_TIED = 100_000  # rows beyond a LIMIT among which a tie is looked for


def grade(file: str, seconds: float, references: list[str], query: str) -> dict[str, Any]:
    """With no references, it only runs the query, and the explanation says whether its result is empty."""
    return dict(_grade(_opened(file, seconds), references, query))


@lru_cache(100)
def _opened(file: str, seconds: float) -> DatabaseFile:
    return (SQLiteFile if is_sqlite(Path(file)) else DuckDBFile)(Path(file), seconds)


def _grade(database: DatabaseFile, references: list[str], query: str) -> Grade:
    try:
        found = database.run(query)
    except NoResult as problem:
        return Grade.failed("sql error", str(problem))
    if not references:
        return Grade(outcome="passed", explanation="empty" * is_empty(found))
    try:
        mismatches = {each: _mismatch(database, found, each) if each != query else "" for each in references}
    except NoResult as problem:
        return Grade.unscored("reference error", f"The reference query fails: {problem}")
    if not (matched := [each for each, mismatch in mismatches.items() if not mismatch]):
        return Grade.failed("wrong result", f"Its result differs: {mismatches[references[0]][:400]}.")
    if not isinstance(database, SQLiteFile):
        return PASSED
    differences = [""] if query in matched else [difference_on_generated(database, each, query) for each in matched]
    if "" in differences or None in differences:
        return Grade(outcome="passed", on_generated="" in differences or None)
    return Grade(outcome="passed", on_generated=False, explanation=f"On a generated database, {differences[0]:.400}.")


def _mismatch(database: DatabaseFile, found: pa.Table, reference: str) -> str:
    expected = database.run(reference)
    if found.num_columns == expected.num_columns and rows_of(found) == rows_of(expected):
        return ""
    text, in_turn = as_written(reference, database), tuple(range(1, expected.num_columns + 1))
    forms = whole_forms(text.statement.resolved) if text.statement else []
    if found.num_rows != expected.num_rows and not forms[1:]:  # the answer checker is slow for so many small answers
        return f"it has {counted(found.num_rows, 'row')} instead of {expected.num_rows:,}"
    order = (
        in_turn if text.rules.hidden or (not text.statement and "order by" in reference.lower()) else text.rules.order
    )
    if not (mismatch := compare(found, expected, _with_fractions(AnswerRules(order, blanks_count=True), expected))):
        return ""
    for whole in _other_answers(database, forms, text.rules) if found.num_columns == expected.num_columns else ():
        fits = found.num_rows == whole.slice(text.rules.offset, text.rules.limit).num_rows
        if fits and not compare(found, whole, _with_fractions(text.rules, whole), unlimited=True):
            return ""
    return mismatch.description


def _with_fractions(rules: AnswerRules, expected: pa.Table) -> AnswerRules:
    """Another query may reach the same number by another way, such as in floats."""
    kinds = enumerate(expected.schema.types, 1)
    fractions = (at for at, kind in kinds if pa.types.is_floating(kind) or pa.types.is_decimal(kind))
    return replace(rules, inexact=dict.fromkeys(fractions, ORDINARY_SIZE), open_nulls=())


def _other_answers(database: DatabaseFile, forms: list[exp.Query], rules: AnswerRules) -> Iterator[pa.Table]:
    """All that ties allow the reference to give: with its sort keys, and the rows beyond its LIMIT."""
    most = None if rules.limit is None else rules.limit + rules.offset + MOST_TIED
    for form in forms:
        for backwards in database.directions:
            with suppress(NoResult), if_possible():
                sql = written_out(form.limit(most) if most else form.copy(), database.dialect)
                yield database.run(sql, backwards=backwards)
