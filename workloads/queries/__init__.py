"""A workload's query set: the rules for its answers, and the forms of each query that judges are asked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from ...contracts.answers import COUNT_FACTORS, OLD_DUCKDB_FACTOR, RANK_ERROR, AnswerRules
from ...contracts.errors import ClientError
from ...contracts.workload import AsWritten, Query
from ...platforms.engine import Engine
from ...reference.benchmark import Estimates
from ...sql.bounds.cut_ties import narrowed, without_limit
from ...sql.bounds.estimates import estimated_columns, exact, extremes, rounded_columns
from ...sql.bounds.rounding import other_roundings
from ...sql.determinism import row_range
from ...sql.estimates import estimates_in
from ...sql.resolution import Statement, resolve
from ...sql.rules import answer_rules, sort_keys, text_columns, with_sort_keys
from ...sql.statements import analysing, if_possible
from ...sql.translation import differences_by_design, written_out
from ...sql.work import work_differs
from ..contents import Contents
from ..data.source import FolderData
from ..scratch import blank_answers, scratch_answer
from .stated_answers import read_answer
from .texts import EngineTexts

if TYPE_CHECKING:
    import pyarrow as pa

MOST_VALUES = 20_000_000  # of an answer, as rows times columns. A run keeps each in memory until it is confirmed
Form = Callable[[exp.Query], exp.Query]
TIES_BROKEN = (
    "Tied rows could change its answer, so every engine gets further sort keys in its windows and subqueries, and MIN "
    "for ANY_VALUE."
)
ESTIMATED = (
    "Its approximate counts or quantiles are confirmed only within a bound around the exact values: "
    f"a factor of {min(COUNT_FACTORS.values())} to {OLD_DUCKDB_FACTOR} for a count, by engine, "
    f"and up to {RANK_ERROR / 2:.0%} in rank. DuckDB, "
    "ClickHouse, Spark and Trino each estimate in their own way, and other engines compute the exact value."
)


class WorkloadQueries(EngineTexts):
    has_reference_answers = False
    has_stated_answers = True

    def __init__(self, contents: Contents, data: FolderData) -> None:
        super().__init__(contents, data)
        self.stated: dict[str, tuple[Query, pa.Table]] = {}
        self.too_large_unlimited: dict[str, bool] = {}
        self.empty_answers: dict[Query, list[pa.Table]] = {}

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        return [answer_rules(self._statement(query))]

    def as_original(self, query: Query) -> Query:
        if estimates_in(resolved := self._statement(query).resolved):
            return self._rewritten(query, exact(resolved))
        return replace(query, translate=partial(self._for_judge, query, lambda tree: tree))

    def with_sort_keys(self, query: Query) -> Query:
        resolved = self._statement(query).resolved
        keyed = with_sort_keys(resolved)
        return self.as_original(query) if keyed is resolved else self._rewritten(query, keyed, with_sort_keys)

    def unlimited(self, query: Query, found: "Sequence[pa.Table]" = ()) -> Query:
        statement = self._statement(query)
        whole = without_limit(statement.resolved)
        if query.id not in self.too_large_unlimited:
            self.too_large_unlimited[query.id] = _is_too_large(statement, whole, self.data)
        if self.too_large_unlimited[query.id]:
            inexact, columns = answer_rules(statement).inexact, found[0].columns[: len(whole.selects)] if found else []
            exact = {n: column.to_pylist() for n, column in enumerate(columns, 1) if n not in inexact}
            if not (whole := narrowed(statement.resolved, exact, _most_rows(whole))):
                action = "Add sort keys until no rows tie, or return a column of integers or text."
                raise _too_large(query.id, "Without its LIMIT, which may cut a tie, the answer to", action)
        return self._rewritten(query, whole, None if self.too_large_unlimited[query.id] else _keyed_and_whole)

    def other_roundings(self, query: Query) -> Iterator[Query]:
        with if_possible():
            yield from (self._rewritten(query, tree) for tree in other_roundings(self._statement(query)))

    def estimates(self, query: Query) -> Estimates | None:
        statement = self._statement(query)
        if not (columns := estimated_columns(statement)):
            return None
        whole = _keyed_and_whole(statement.resolved)
        order = whole.args["order"].pop().expressions if whole.args.get("order") else []
        keys = list(zip(sort_keys(statement.resolved)[0], order, strict=True))
        first = next((key.args for at, key in keys if at in columns), {})
        others = [key for at, key in keys if at not in columns]

        def forms(factor: float) -> Iterator[list[Query]]:
            yield (pushed := [self._rewritten(query, tree) for tree in extremes(statement, whole, factor)])
            yield [other for each in pushed for other in self.other_roundings(each)]

        unmoved = self._rewritten(query, exact(whole).order_by(*others) if others else exact(whole))
        direction = bool(first.get("desc")), bool(first.get("nulls_first"))
        return Estimates(columns, rounded_columns(statement), *direction, unmoved, forms)

    def on_empty_tables(self, query: Query) -> "Iterator[pa.Table]":
        """The audit asks for every execution, and most of them repeat their parameters."""
        if query not in self.empty_answers:
            statement = self._statement(query)
            whole = _keyed_and_whole(statement.resolved)
            self.empty_answers[query] = list(blank_answers(statement, whole.limit(_most_rows(whole)), self.data))
        return iter(self.empty_answers[query])

    def same_work(self, draws: Sequence[Query]) -> bool:
        def has_rows(rows: exp.Query) -> bool:
            return (answer := scratch_answer(first, rows, self.data)) is None or answer.num_rows > 0

        statements = (self._statement(query) for query in draws)
        first = next(statements)
        with if_possible():
            return not any(work_differs(first, other, has_rows) for other in statements)
        return False

    def check_query(self, query: Query) -> None:
        """Raises a ClientError unless its answers can be compared, so that no later step fails on its SQL."""
        with analysing(self.contents.queries[query.id].source):
            statement = self._statement(query)
            if query.id in self.contents.uncheckable:
                return
            self.answer_rules(self.with_sort_keys(query))
            resolved = statement.resolved
            if estimates_in(resolved) and _is_too_large(statement, without_limit(resolved), self.data):
                raise _too_large(query.id, "Without any LIMIT, the answer to", "Filter it, or use the exact functions.")
            if _is_too_large(statement, resolved, self.data):
                raise _too_large(query.id, "The answer to", "Aggregate it, filter it, or give it ORDER BY and LIMIT.")

    def stated_answer(self, query: str) -> "tuple[Query, pa.Table] | None":
        if (stated := self.contents.answers.get(query)) and query not in self.stated:
            asked = self.with_values(query, stated.values)
            self.stated[query] = asked, read_answer(stated, text_columns(self._statement(asked).resolved))
        return self.stated.get(query)

    def remarks(self, query: str) -> Iterator[str]:
        """What a reader of its times should know."""
        prepared = self._prepared(self.query(query, 1, None))
        yield from differences_by_design(prepared.statement)
        if prepared.ties_broken:
            yield TIES_BROKEN
        if estimates_in(prepared.statement.resolved):
            yield ESTIMATED
        for view in self.contents.queries[query].materialized:
            yield f"The materialized view {view} is not stored. Every engine computes it from the tables, on the clock."

    def _rewritten(self, query: Query, tree: exp.Query, form: Form | None = None) -> Query:
        """`form` makes the same of a replacement's tree."""
        sql = written_out(tree.copy(), self.contents.settings.dialect)
        return replace(query, statements=(sql,), translate=partial(self._for_judge, query, form))

    def _for_judge(self, query: Query, form: Form | None, sql: str, engine: type[Engine]) -> str:
        """The source engine always gets the query itself. Another gets its replacement, which may settle a dispute."""
        own = self.replacement(query.id, engine)
        if not (own and form) or engine.reads_as_written(self.contents.settings.dialect):
            return self._translation(query.id, sql, engine)
        text = self._for_engine(query.id, self._values_of(query), sql, engine)
        with if_possible():  # an engine's own SQL may have more than sqlglot can follow
            tree = resolve(own.source, text, own.dialect, self.data.tables).resolved
            if (changed := form(tree)) is not tree:
                return AsWritten(written_out(changed, own.dialect))
        return text


def _keyed_and_whole(query: exp.Query) -> exp.Query:
    return without_limit(with_sort_keys(query))


def _most_rows(query: exp.Query) -> int:
    return MOST_VALUES // max(1, len(query.selects))


def _is_too_large(statement: Statement, query: exp.Query, data: FolderData) -> bool:
    """`query` is the resolved statement, or a variant of it. DuckDB counts only if its form leaves a doubt.

    It may give the count up: what makes an answer huge, such as a cross join, shows soon.
    """
    most = _most_rows(query)
    if (bound := _most_possible(query, data)) is not None and bound <= most:
        return False
    unsorted = query.copy()
    unsorted.set("order", None)
    return bool(scratch_answer(statement, exp.select("1").from_(unsorted.subquery()).limit(1).offset(most), data))


def _too_large(name: str, what: str, action: str) -> ClientError:
    message = f"{what} {name} has more than {MOST_VALUES:,} values, counting rows times columns."
    cause = "Every timed answer is kept in memory and compared. A missing join condition often makes one this large."
    return ClientError("WORKLOAD_ANSWER_TOO_LARGE", message, cause, action, source=name)


def _most_possible(query: exp.Query, data: FolderData) -> int | None:
    if (limit := row_range(query)[0]) is not None and limit <= _most_rows(query):
        return limit
    aggregates = isinstance(query, exp.Select) and any(
        call.parent_select is query and not call.find_ancestor(exp.Window) for call in query.find_all(exp.AggFunc)
    )
    if aggregates and not query.args.get("group"):
        return 1
    if query.find(exp.Join, exp.SetOperation, exp.UDTF, exp.GenerateSeries, exp.Cube, exp.Rollup, exp.GroupingSets):
        return None
    return max(data.rows.values())
