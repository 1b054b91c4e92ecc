"""Decide whether two texts give different answers on one database, allowing for all that SQL leaves open."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import isfinite
from typing import Any

import pyarrow as pa
from sqlglot import exp

from ...contracts.answers import AnswerRules, Inexact, to_six_places
from ...contracts.counting import counted
from ...contracts.errors import BenchgateError
from ...contracts.tables import Table
from ...contracts.workload import AsWritten, Query
from ...sql.bounds.estimates import POSITIONS, exact
from ...sql.bounds.steady_forms import steadied, whole_forms
from ...sql.determinism import break_ties
from ...sql.estimates import estimates_in
from ...sql.resolution import Statement, resolve
from ...sql.rules import answer_rules
from ...sql.statements import analysing, if_possible
from ...sql.translation import translate
from ...storage.tables.arrow import rows_of
from ..answers import compare
from .constraints import Rows
from .engines import Answer, RowsRefused, Scratch

ORDINARY_SIZE = Inexact(to_six_places, to_six_places)  # generated values are not tiny, so what is tiny is noise
# Aggregates that may take whichever of several tied rows comes first.
BY_ARRIVAL = (exp.ArgMax, exp.ArgMin, exp.Mode, exp.GroupConcat, exp.ArrayAgg, exp.First, exp.Last, exp.AnyValue)
BY_ARRIVAL += (exp.Anonymous, exp.AnonymousAggFunc)
MOST_ROW_ORDERS = 24


@dataclass(frozen=True, eq=False)
class Text:
    """One text of a query, with its parameters filled in."""

    query: Query  # as it is timed
    statement: Statement | None  # after `break_ties`. None for an engine's own SQL that sqlglot cannot follow

    @classmethod
    def of(cls, query: Query, dialect: str, tables: Sequence[Table]) -> "Text":
        """From the query's first statement. If the query has no translation, it gets the usual one."""
        statement = None
        with if_possible():
            resolved = resolve(query.id, query.statements[0], dialect, tables)
            break_ties(resolved.resolved)
            statement = resolved
        text = cls(query, statement)
        return cls(text.form(statement.resolved), statement) if statement and not query.translate else text

    def form(self, tree: exp.Query) -> Query:
        """Another form of it, for any engine."""
        statement = self.statement
        assert statement

        @lru_cache
        def for_engine(_: str, engine: Any) -> str:
            with analysing(self.query.id):
                if engine.reads_as_written(statement.dialect):
                    return AsWritten(translate(statement, tree, statement.dialect))
                return translate(statement, tree, engine.dialect, engine.underlying or "", engine.native_type)

        return replace(self.query, translate=for_engine)

    def made_exact(self) -> "Text":
        if not (self.statement and estimates_in(self.statement.resolved)):
            return self
        tree = exact(self.statement.resolved)
        return Text(self.form(tree), replace(self.statement, resolved=tree))

    @cached_property
    def rules(self) -> AnswerRules:
        return answer_rules(self.statement) if self.statement else AnswerRules()

    @cached_property
    def steadied(self) -> exp.Query | None:
        return self.statement and steadied(self.statement)


@dataclass(frozen=True, eq=False)
class Pair:
    original: Text
    rewrite: Text
    estimating: exp.Query | None = None  # the original, if it has estimates

    @classmethod
    def of(cls, original: Text, rewrite: Text) -> "Pair":
        """Where the original estimates, the two must ask for the same exact value."""
        if original.statement and estimates_in(original.statement.resolved):
            return cls(original.made_exact(), rewrite.made_exact(), original.statement.resolved)
        return cls(original, rewrite)

    @cached_property
    def readings(self) -> list[tuple[list[Query], Query]]:
        """As written, and then without the noise of floats. A difference must show in each.

        Each has the original's forms, one for each way to break ties, without LIMIT; and the rewrite.
        """
        original, rewrite = self.original, self.rewrite
        assert original.statement

        def forms(tree: exp.Query) -> list[Query]:
            return list(map(original.form, whole_forms(tree)))

        readings = [(forms(original.statement.resolved), rewrite.query)]
        if original.steadied or rewrite.steadied:
            steady = rewrite.form(rewrite.steadied) if rewrite.steadied else rewrite.query
            readings.append((forms(original.steadied or original.statement.resolved), steady))
        if self.estimating:  # the rewrite may have any of the exact quantiles
            readings += [(forms(exact(self.estimating, each)), rewrite.query) for each in POSITIONS[1:]]
        return readings


@dataclass(frozen=True)
class Trial:
    expected: pa.Table | None  # None if the database shows nothing: it breaks a rule, or the original fails on it
    found: Answer | None = None
    difference: str = ""


@dataclass(frozen=True)
class Judge:
    """Two engines only for a replacement file: the source engine, and the one that the file is for."""

    tables: Sequence[str]  # those that the texts read
    violations: Sequence[Query]
    source: Scratch
    target: Scratch

    def trial(self, pair: Pair, rows: Rows) -> Trial:
        try:
            return self._trial(pair, {name: rows[name] for name in self.tables})
        except RowsRefused:
            return Trial(None)

    def _trial(self, pair: Pair, rows: Rows) -> Trial:
        *broken, expected, found = self._answers(rows, [*self.violations, pair.original.query], pair.rewrite.query)
        is_allowed = not any(isinstance(each, BenchgateError) or each.num_rows for each in broken)
        if not is_allowed or isinstance(expected, BenchgateError) or _divided_by_zero(expected):
            return Trial(None)
        if isinstance(found, BenchgateError):
            return Trial(expected, found, f"it fails: {found.message.partition(' failed: ')[2] or found.message}")
        ours, theirs = rows_of(found), rows_of(expected)
        if not pair.original.rules.order:
            ours, theirs = sorted(ours, key=repr), sorted(theirs, key=repr)
        if ours == theirs and found.num_columns == expected.num_columns:
            return Trial(expected, found)
        difference, rules = "", pair.original.rules
        for forms, rewrite in pair.readings:
            is_whole = not (difference or rules.hidden or rules.offset or rules.limit is not None)
            whole, given = (expected, found) if is_whole else self._answers(rows, forms[:1], rewrite)
            if not difference and (isinstance(whole, BenchgateError) or self._mismatch(pair, expected, whole)):
                return Trial(None)  # the rows beyond its LIMIT make it fail, or our form of it means something else
            if isinstance(whole, pa.Table) and isinstance(given, pa.Table):
                mismatch = self._mismatch(pair, given, whole)
                if not mismatch or self._ties_explain(pair, rows, forms, given, whole):
                    return Trial(expected, found)
                difference = difference or mismatch
        return Trial(expected, found, difference)

    def _answers(self, rows: Rows, originals: Sequence[Query], rewrite: Query) -> list[Answer]:
        if self.source is self.target:
            return self.source.answers(rows, [*originals, rewrite])
        return [*self.source.answers(rows, originals), *self.target.answers(rows, [rewrite])]

    def _mismatch(self, pair: Pair, found: pa.Table, whole: pa.Table) -> str:
        rules = pair.original.rules
        due = whole.slice(rules.offset, rules.limit)  # the answer checker is slow for so many small answers
        if found.num_rows != due.num_rows:
            return f"it has {counted(found.num_rows, 'row')} instead of {due.num_rows}"
        if found.equals(due.select(range(due.num_columns - rules.hidden))):
            return ""
        floats = (
            n for each in (found, whole) for n, field in enumerate(each.schema, 1) if pa.types.is_floating(field.type)
        )
        inexact = dict.fromkeys([*rules.inexact, *pair.rewrite.rules.inexact, *floats], ORDINARY_SIZE)
        # Where a query does not say, one engine still always puts NULLs at the same end.
        rules = replace(rules, inexact=inexact, open_nulls=() if self.source is self.target else rules.open_nulls)
        mismatch = compare(found, whole, rules, unlimited=True)
        return mismatch.description if mismatch else ""

    def _ties_explain(self, pair: Pair, rows: Rows, forms: list[Query], found: pa.Table, whole: pa.Table) -> bool:
        """If ties leave the original's answer open, a rewrite is wrong only if it gives all the choices at once."""
        others = [each for each in self._other_answers(pair, rows, forms) if not isinstance(each, BenchgateError)]
        choices = [Counter(map(repr, rows_of(each, found.num_columns))) for each in (whole, *others)]
        if any(not self._mismatch(pair, found, each) for each in others if not each.equals(whole)):
            return True
        if all(each == choices[0] for each in choices):
            return False
        given = Counter(map(repr, rows_of(found)))
        return not all(each < given and each.total() == choices[0].total() for each in choices)

    def _other_answers(self, pair: Pair, rows: Rows, forms: list[Query]) -> Iterator[Answer]:
        if forms[1:]:
            yield from self.source.answers(rows, forms[1:])
        if pair.original.statement and pair.original.statement.resolved.find(*BY_ARRIVAL):
            for first in range(1, min(MOST_ROW_ORDERS, max(map(len, rows.values())))):
                turned = {
                    name: [*own[first % len(own) :], *own[: first % len(own)]] for name, own in rows.items() if own
                }
                yield from self.source.answers({**rows, **turned}, forms[:1])


def _divided_by_zero(answer: pa.Table) -> bool:
    """Some engines do not fail on a division by zero, but give infinity or NaN."""
    floats = (value for column in answer.columns if pa.types.is_floating(column.type) for value in column.to_pylist())
    return not all(value is None or isfinite(value) for value in floats)
