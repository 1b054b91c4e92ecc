"""A workload's query set: its texts with their parameters, their rules, and their form for each engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from ..contracts.answers import COUNT_FACTORS, OLD_DUCKDB_FACTOR, RANK_ERROR, AnswerRules
from ..contracts.errors import ClientError
from ..contracts.evidence import ParameterInfo
from ..contracts.redaction import without_sql
from ..contracts.tables import Table
from ..contracts.workload import AsWritten, Query
from ..platforms.auditors import AUDITORS, auditor_class
from ..platforms.engine import Engine
from ..platforms.limits import cannot_hold
from ..reference.benchmark import Estimates, QuerySet
from ..sql.as_written import as_written
from ..sql.bounds.estimates import estimated_columns, exact, extremes, rounded_columns, why_unbounded
from ..sql.bounds.rounding import other_roundings
from ..sql.cut_ties import narrowed, without_limit
from ..sql.ddl.views import Expansion
from ..sql.determinism import break_ties, why_uncheckable
from ..sql.estimates import NTH, estimates_in, with_exact_quantiles
from ..sql.parameters import Value, as_text
from ..sql.resolution import Statement, resolve
from ..sql.rules import answer_rules, sort_keys, text_columns, with_sort_keys
from ..sql.statements import analysing, if_possible, invalid_query
from ..sql.translation import differences, differences_by_design, translate, written_out
from ..sql.work import work_differs
from ..storage.names import plugins
from .answer_size import is_too_large, most_rows, too_large
from .contents import Contents
from .data.source import FolderData
from .design.holding import unheld_columns
from .draws import names_in, positions, spread
from .query_files import QueryText
from .scratch import blank_answers, scratch_answer
from .screening import runnable
from .stated_answers import read_answer
from .values import texts_of, values_of

if TYPE_CHECKING:
    import pyarrow as pa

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


@dataclass(frozen=True)
class Prepared:
    statement: Statement
    ties_broken: bool


@lru_cache(maxsize=2000)
def _prepared(text: QueryText, tables: tuple[Table, ...]) -> Prepared:
    statement = resolve(text.source, text.sql, text.dialect, tables)
    distinct = statement.resolved.args.get("distinct")
    if (
        distinct
        and sort_keys(statement.resolved)[1]
        and not (isinstance(distinct, exp.Distinct) and distinct.args.get("on"))
    ):
        problem = "removes duplicates, and sorts by a key that it does not return, so its order is open"
        raise invalid_query(text.source, problem, "Return the sort key too, or use GROUP BY and sort by its MIN.")
    if text.dialect == "clickhouse" and why_unbounded(statement):
        statement = replace(statement, resolved=with_exact_quantiles(statement.resolved))
    if why := why_unbounded(statement):
        message = f"No auditor could confirm the answer to {text.source}. {why}"
        cause = "An approximate count or quantile is confirmed only within a bound around the exact value."
        raise ClientError(
            "WORKLOAD_QUERY_UNCHECKABLE", message, cause, "Change the SQL, or leave the query out.", source=text.source
        )
    return Prepared(statement, not why_uncheckable(statement.resolved) and break_ties(statement.resolved))


@lru_cache(maxsize=5000)
def _sent(text: QueryText, tables: tuple[Table, ...], engine: type[Engine], is_own: bool) -> str:
    """`is_own` for the engine that the text was written for."""
    prepared = _prepared(text, tables)
    if is_own and NTH not in text.sql.lower():
        return AsWritten(as_written(text.sql, engine.dialect, prepared.statement if prepared.ties_broken else None))
    return translate(
        prepared.statement, prepared.statement.resolved, engine.dialect, engine.underlying or "", engine.native_type
    )


class WorkloadQueries(QuerySet):
    has_reference_answers = False
    has_stated_answers = True

    def __init__(self, contents: Contents, data: FolderData) -> None:
        self.contents, self.data = contents, data
        used = dict.fromkeys(name for own in contents.parameters.values() for name in own)
        self.values = {name: values_of(name, contents.settings, data) for name in used}
        self.drawn: dict[str, dict[str, str | list[str]]] = {name: {} for name in used}
        self.values_by_text: dict[tuple[str, tuple[str, ...]], Mapping[str, Value]] = {}
        self.stated: dict[str, tuple[Query, pa.Table]] = {}
        self.replacements: dict[tuple[str, type[Engine]], QueryText] = {}
        self.unheld_by: dict[type[Engine], dict[str, dict[str, str]]] = {}
        self.too_large_unlimited: dict[str, bool] = {}
        self.empty_answers: dict[Query, list[pa.Table]] = {}

    def query(self, query: str, scale: float, seed: int | None) -> Query:
        return self.with_values(query, self._draw(query, seed))

    def with_values(self, query: str, values: Mapping[str, Value]) -> Query:
        text = self.contents.queries[query]
        parameters = self._texts(query, values)
        self.values_by_text[query, parameters] = values
        statements, translator = (self._filled(text, values),), partial(self._for_timing, query, values)
        return Query(query, parameters, statements, translate=translator)

    def as_timed(self, query: Query) -> Query:
        return self.with_values(query.id, self._values_of(query))

    def is_rewritten(self, query: str) -> bool:
        return query in self.contents.rewrites

    def parameters_drawn(self) -> dict[str, ParameterInfo]:
        return {name: ParameterInfo(count=len(self.values[name]), drawn=own) for name, own in self.drawn.items()}

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        return [answer_rules(self._prepared(query).statement)]

    def as_original(self, query: Query) -> Query:
        if estimates_in(resolved := self._prepared(query).statement.resolved):
            return self._rewritten(query, exact(resolved))
        return replace(query, translate=partial(self._for_judge, query, lambda tree: tree))

    def with_sort_keys(self, query: Query) -> Query:
        resolved = self._prepared(query).statement.resolved
        keyed = with_sort_keys(resolved)
        return self.as_original(query) if keyed is resolved else self._rewritten(query, keyed, with_sort_keys)

    def differences(self, query: Query, engine: type[Engine]) -> list[str]:
        if engine.reads_as_written(self.contents.settings.dialect):
            return []
        statement = self._prepared(query).statement
        return differences(statement, statement.resolved, engine.dialect, engine.underlying or "")

    def own_text(self, query: str, engine: type[Engine]) -> str | None:
        return own.source if (own := self.text_instead(query, engine)) else None

    def replacement_file(self, query: str, engine: type[Engine]) -> str:
        return _replacement_file(query, engine)

    def unlimited(self, query: Query, found: "Sequence[pa.Table]" = ()) -> Query:
        statement = self._prepared(query).statement
        whole = without_limit(statement.resolved)
        if query.id not in self.too_large_unlimited:
            self.too_large_unlimited[query.id] = is_too_large(statement, whole, self.data)
        if self.too_large_unlimited[query.id]:
            inexact, columns = answer_rules(statement).inexact, found[0].columns[: len(whole.selects)] if found else []
            exact = {n: column.to_pylist() for n, column in enumerate(columns, 1) if n not in inexact}
            if not (whole := narrowed(statement.resolved, exact, most_rows(whole))):
                action = "Add sort keys until no rows tie, or return a column of integers or text."
                raise too_large(query.id, "Without its LIMIT, which may cut a tie, the answer to", action)
        return self._rewritten(query, whole, None if self.too_large_unlimited[query.id] else _keyed_and_whole)

    def other_roundings(self, query: Query) -> Iterator[Query]:
        with if_possible():
            yield from (self._rewritten(query, tree) for tree in other_roundings(self._prepared(query).statement))

    def estimates(self, query: Query) -> Estimates | None:
        statement = self._prepared(query).statement
        if not (columns := estimated_columns(statement)):
            return None
        whole = without_limit(with_sort_keys(statement.resolved))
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
            statement = self._prepared(query).statement
            whole = _keyed_and_whole(statement.resolved)
            self.empty_answers[query] = list(blank_answers(statement, whole.limit(most_rows(whole)), self.data))
        return iter(self.empty_answers[query])

    def same_work(self, draws: Sequence[Query]) -> bool:
        def has_rows(rows: exp.Query) -> bool:
            return (answer := scratch_answer(first, rows, self.data)) is None or answer.num_rows > 0

        statements = (self._prepared(query).statement for query in draws)
        first = next(statements)
        with if_possible():
            return not any(work_differs(first, other, has_rows) for other in statements)
        return False

    def check_query(self, query: Query) -> None:
        """Raises a ClientError unless its answers can be compared, so that no later step fails on its SQL."""
        with analysing(self.contents.queries[query.id].source):
            statement = self._prepared(query).statement
            if query.id in self.contents.uncheckable:
                return
            self.answer_rules(self.with_sort_keys(query))
            if estimates_in(statement.resolved) and is_too_large(
                statement, without_limit(statement.resolved), self.data
            ):
                raise too_large(query.id, "Without any LIMIT, the answer to", "Filter it, or use the exact functions.")
            if is_too_large(statement, statement.resolved, self.data):
                raise too_large(query.id, "The answer to", "Aggregate it, filter it, or give it ORDER BY and LIMIT.")

    def stated_answer(self, query: str) -> "tuple[Query, pa.Table] | None":
        if (stated := self.contents.answers.get(query)) and query not in self.stated:
            asked = self.with_values(query, stated.values)
            self.stated[query] = asked, read_answer(stated, text_columns(self._prepared(asked).statement.resolved))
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

    def replacement(self, query: str, engine: type[Engine]) -> QueryText | None:
        """With the views that it reads translated for its engine."""
        if not (own := replacement_for(self.contents, query, engine)) or not own.written:
            return own
        if (query, engine) not in self.replacements:
            expansion = Expansion(self.contents.catalog, partial(self._view_for, query, engine))
            sql = expansion.of(own.source, own.written, own.dialect, self.contents.settings.examples(query))
            self.replacements[query, engine] = replace(own, sql=sql)
        return self.replacements[query, engine]

    def _view_for(self, query: str, engine: type[Engine], view: str) -> str:
        return self._translation(query, self._filled(self._text(query, view), {}), engine)

    def rewrite_of(self, query: str) -> QueryText | None:
        """The text that a variant gives it."""
        return self.contents.rewrites.get(query)

    def text_instead(self, query: str, engine: type[Engine]) -> QueryText | None:
        return self.rewrite_of(query) or self.replacement(query, engine)

    def of_text(self, query: str, text: QueryText, values: Mapping[str, Value]) -> Query:
        """One of the query's texts as it would be timed, on whichever engine it is sent to."""

        @cache
        def for_engine(sql: str, engine: type[Engine]) -> str:
            if text == self.replacement(query, engine):
                return self._for_engine(query, values, sql, engine)
            return self._translation(query, sql, engine, text)

        sql = self._filled(text, values)
        return Query(query, self._texts(query, values), (sql,), translate=for_engine)

    def spread_of_values(self, query: str) -> list[dict[str, Value]]:
        """Sets of its parameters, in which each has all its values, or else some from its first to its last."""
        counts = {name: len(self.values[name]) for name in self.contents.parameters[query]}
        return [self._values_at(own) for own in spread(query, counts)]

    def _draw(self, query: str, seed: int | None) -> dict[str, Value]:
        drawn = positions(query, {name: len(self.values[name]) for name in self.contents.parameters[query]}, seed or 0)
        for key, position in drawn.items():
            texts = texts_of(self.values[key][position])
            self.drawn[key][str(position)] = list(texts) if texts[1:] else texts[0]
        return self._values_at(drawn)

    def _values_at(self, drawn: Mapping[str, int]) -> dict[str, Value]:
        return {
            name: value
            for key, at in drawn.items()
            for name, value in zip(names_in(key), self.values[key][at], strict=True)
        }

    def names(self, query: str) -> list[str]:
        """Of its parameters, in the order in which a sample has their values."""
        return [name for key in self.contents.parameters[query] for name in names_in(key)]

    def _texts(self, query: str, values: Mapping[str, Value]) -> tuple[str, ...]:
        return tuple(as_text(values[name]) for name in self.names(query))

    def _filled(self, text: QueryText, values: Mapping[str, Value]) -> str:
        return runnable(self.contents.usable(text), values, self.contents.settings.now, self.data.tables)

    def _text(self, query: str, sql: str) -> QueryText:
        return replace(self.contents.queries[query], sql=sql)

    def _prepared(self, query: Query) -> Prepared:
        return _prepared(self._text(query.id, query.statements[0]), self.data.tables)

    def _values_of(self, query: Query) -> Mapping[str, Value]:
        """A resumed run has not drawn them."""
        if values := self.values_by_text.get((query.id, query.parameters)):
            return values
        texts, drawn = dict(zip(self.names(query.id), query.parameters, strict=True)), {}
        for key in self.contents.parameters[query.id]:
            drawn[key] = list(map(texts_of, self.values[key])).index(tuple(texts[name] for name in names_in(key)))
        return self._values_at(drawn)

    def _rewritten(self, query: Query, tree: exp.Query, form: Form | None = None) -> Query:
        """`form` makes the same of a replacement's tree."""
        sql = written_out(tree.copy(), self.contents.settings.dialect)
        return replace(query, statements=(sql,), translate=partial(self._for_judge, query, form))

    def _for_timing(self, query: str, values: Mapping[str, Value], sql: str, engine: type[Engine]) -> str:
        if text := self.rewrite_of(query):
            return self._translation(query, self._filled(text, values), engine, text)
        return self._for_engine(query, values, sql, engine)

    def _for_engine(self, query: str, values: Mapping[str, Value], sql: str, engine: type[Engine]) -> str:
        if own := self.replacement(query, engine):
            return AsWritten(as_written(self._filled(own, values), own.dialect))
        return self._translation(query, sql, engine)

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

    def unheld(self, engine: type[Engine]) -> dict[str, dict[str, str]]:
        """By table and column: what the engine cannot hold."""
        if engine not in self.unheld_by:
            dialect, files = self.contents.settings.dialect, self.data.files
            self.unheld_by[engine] = {
                t.name: unheld_columns(engine, dialect, t, [files[t.name]]) for t in self.data.tables
            }
        return self.unheld_by[engine]

    def _check_held(self, query: str, text: QueryText, engine: type[Engine]) -> None:
        if any((unheld := self.unheld(engine)).values()):
            statement = _prepared(text, self.data.tables).statement
            used = filter(None, map(statement.stored_column, statement.resolved.find_all(exp.Column)))
            found = {(table.name, name): unheld.get(table.name, {}).get(name) for table, name in used}
            if columns := [{"table": t, "column": c, "limit": why} for (t, c), why in found.items() if why]:
                raise cannot_hold(engine.title, columns, query)

    def _translation(self, query: str, sql: str, engine: type[Engine], text: QueryText | None = None) -> str:
        """`sql` is a form of the query's own text, or else of `text`."""
        text = text or self.contents.queries[query]
        with analysing(text.source):
            self._check_held(query, replace(text, sql=sql), engine)
            try:
                is_own = engine.reads_as_written(self.contents.settings.dialect)
                return _sent(replace(text, sql=sql), self.data.tables, engine, is_own)
            except UnsupportedError as error:
                said = without_sql(str(error), [sql], self.contents.settings.dialect)
                refusal = _untranslatable(query, engine, said)
                if text is self.rewrite_of(query):
                    refusal.action = f"Write {text.source} without it, or try it on the source engine."
                raise refusal from None


def replacement_for(contents: Contents, query: str, engine: type[Engine]) -> QueryText | None:
    own = contents.replacements.get(query, {})
    return next((text for platform, text in own.items() if _is_platform(engine, platform)), None)


def _keyed_and_whole(query: exp.Query) -> exp.Query:
    return without_limit(with_sort_keys(query))


def _replacement_file(query: str, engine: type[Engine]) -> str:
    platform = next((name for name in plugins.names("platform") if _is_platform(engine, name)), "PLATFORM")
    return f"queries/{query}.{platform}.sql"


def _untranslatable(query: str, engine: type[Engine], said: str) -> ClientError:
    return ClientError(
        "WORKLOAD_QUERY_UNTRANSLATABLE",
        f"{query} cannot be translated for {engine.title}: {said[:300]}",
        "The engine's SQL has no such construct, or sqlglot knows of none.",
        f"Write that engine's own form of it in {_replacement_file(query, engine)}, or leave the query out.",
        query=query,
    )


def _is_platform(engine: type[Engine], platform: str) -> bool:
    """By name, since loading another platform's class could fail."""
    is_its_auditor = platform in AUDITORS and engine is auditor_class(platform)
    classes = [f"{base.__module__}:{base.__name__}" for base in engine.__mro__]
    return plugins.find("platform", platform).value in classes or is_its_auditor
