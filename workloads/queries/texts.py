"""The text that each engine gets for a query: as written, a translation, a replacement or a variant's rewrite."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from ...contracts.errors import ClientError
from ...contracts.redaction import without_sql
from ...contracts.tables import Table
from ...contracts.workload import AsWritten, Query
from ...platforms.auditors import AUDITORS, auditor_class
from ...platforms.engine import Engine
from ...platforms.limits import cannot_hold
from ...reference.benchmark import QuerySet
from ...sql.as_written import as_written
from ...sql.bounds.estimates import why_unbounded
from ...sql.ddl.views import Expansion
from ...sql.determinism import break_ties, why_uncheckable
from ...sql.estimates import NTH, with_exact_quantiles
from ...sql.parameters import Value
from ...sql.resolution import Statement, resolve
from ...sql.rules import sort_keys
from ...sql.statements import analysing, invalid_query
from ...sql.translation import differences, translate
from ...storage.names import plugins
from ..contents import Contents
from ..data.source import FolderData
from ..design.holding import unheld_columns
from ..query_files import QueryText
from ..screening import runnable
from .values import DrawnValues


@dataclass(frozen=True)
class Prepared:
    statement: Statement
    ties_broken: bool


@lru_cache(maxsize=2000)
def _prepared(text: QueryText, tables: tuple[Table, ...]) -> Prepared:
    statement = resolve(text.source, text.sql, text.dialect, tables)
    distinct = statement.resolved.args.get("distinct")
    is_plain_distinct = distinct and not (isinstance(distinct, exp.Distinct) and distinct.args.get("on"))
    if is_plain_distinct and sort_keys(statement.resolved)[1]:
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


class EngineTexts(DrawnValues, QuerySet):
    def __init__(self, contents: Contents, data: FolderData) -> None:
        super().__init__(contents, data)
        self.replacements: dict[tuple[str, type[Engine]], QueryText] = {}
        self.unheld_by: dict[type[Engine], dict[str, dict[str, str]]] = {}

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

    def of_text(self, query: str, text: QueryText, values: Mapping[str, Value]) -> Query:
        """One of the query's texts as it would be timed, on whichever engine it is sent to."""

        @cache
        def for_engine(sql: str, engine: type[Engine]) -> str:
            if text == self.replacement(query, engine):
                return self._for_engine(query, values, sql, engine)
            return self._translation(query, sql, engine, text)

        sql = self._filled(text, values)
        return Query(query, self._texts(query, values), (sql,), translate=for_engine)

    def is_rewritten(self, query: str) -> bool:
        return query in self.contents.rewrites

    def rewrite_of(self, query: str) -> QueryText | None:
        """The text that a variant gives it."""
        return self.contents.rewrites.get(query)

    def replacement(self, query: str, engine: type[Engine]) -> QueryText | None:
        """With the views that it reads translated for its engine."""
        if not (own := replacement_for(self.contents, query, engine)) or not own.written:
            return own
        if (query, engine) not in self.replacements:
            expansion = Expansion(self.contents.catalog, partial(self._view_for, query, engine))
            sql = expansion.of(own.source, own.written, own.dialect, self.contents.settings.examples(query))
            self.replacements[query, engine] = replace(own, sql=sql)
        return self.replacements[query, engine]

    def text_instead(self, query: str, engine: type[Engine]) -> QueryText | None:
        return self.rewrite_of(query) or self.replacement(query, engine)

    def own_text(self, query: str, engine: type[Engine]) -> str | None:
        return own.source if (own := self.text_instead(query, engine)) else None

    def replacement_file(self, query: str, engine: type[Engine]) -> str:
        platform = next((name for name in plugins.names("platform") if _is_platform(engine, name)), "PLATFORM")
        return f"queries/{query}.{platform}.sql"

    def differences(self, query: Query, engine: type[Engine]) -> list[str]:
        if engine.reads_as_written(self.contents.settings.dialect):
            return []
        statement = self._statement(query)
        return differences(statement, statement.resolved, engine.dialect, engine.underlying or "")

    def unheld(self, engine: type[Engine]) -> dict[str, dict[str, str]]:
        """By table and column: what the engine cannot hold."""
        if engine not in self.unheld_by:
            dialect, files = self.contents.settings.dialect, self.data.files
            self.unheld_by[engine] = {
                t.name: unheld_columns(engine, dialect, t, [files[t.name]]) for t in self.data.tables
            }
        return self.unheld_by[engine]

    def _filled(self, text: QueryText, values: Mapping[str, Value]) -> str:
        return runnable(self.contents.usable(text), values, self.contents.settings.now, self.data.tables)

    def _prepared(self, query: Query) -> Prepared:
        return _prepared(replace(self.contents.queries[query.id], sql=query.statements[0]), self.data.tables)

    def _statement(self, query: Query) -> Statement:
        return self._prepared(query).statement

    def _view_for(self, query: str, engine: type[Engine], view: str) -> str:
        return self._translation(query, self._filled(replace(self.contents.queries[query], sql=view), {}), engine)

    def _for_timing(self, query: str, values: Mapping[str, Value], sql: str, engine: type[Engine]) -> str:
        if text := self.rewrite_of(query):
            return self._translation(query, self._filled(text, values), engine, text)
        return self._for_engine(query, values, sql, engine)

    def _for_engine(self, query: str, values: Mapping[str, Value], sql: str, engine: type[Engine]) -> str:
        if own := self.replacement(query, engine):
            return AsWritten(as_written(self._filled(own, values), own.dialect))
        return self._translation(query, sql, engine)

    def _check_held(self, query: str, text: QueryText, engine: type[Engine]) -> None:
        if any((unheld := self.unheld(engine)).values()):
            statement = _prepared(text, self.data.tables).statement
            used = filter(None, map(statement.stored_column, statement.resolved.find_all(exp.Column)))
            found = {(table.name, name): unheld.get(table.name, {}).get(name) for table, name in used}
            if columns := [{"table": t, "column": c, "limit": why} for (t, c), why in found.items() if why]:
                raise cannot_hold(engine.title, columns, query)

    def _translation(self, query: str, sql: str, engine: type[Engine], text: QueryText | None = None) -> str:
        """`sql` is a form of the query's own text, or else of `text`."""
        form, dialect = replace(text or self.contents.queries[query], sql=sql), self.contents.settings.dialect
        with analysing(form.source):
            self._check_held(query, form, engine)
            try:
                return _sent(form, self.data.tables, engine, engine.reads_as_written(dialect))
            except UnsupportedError as error:
                said = without_sql(str(error), [sql], dialect)[:300]
        file = self.replacement_file(query, engine)
        action = f"Write that engine's own form of it in {file}, or leave the query out."
        if text and text is self.rewrite_of(query):
            action = f"Write {text.source} without it, or try it on the source engine."
        message = f"{query} cannot be translated for {engine.title}: {said}"
        cause = "The engine's SQL has no such construct, or sqlglot knows of none."
        raise ClientError("WORKLOAD_QUERY_UNTRANSLATABLE", message, cause, action, query=query)


def replacement_for(contents: Contents, query: str, engine: type[Engine]) -> QueryText | None:
    own = contents.replacements.get(query, {})
    return next((text for platform, text in own.items() if _is_platform(engine, platform)), None)


def _is_platform(engine: type[Engine], platform: str) -> bool:
    return platform in plugins.platforms_of(engine) or (platform in AUDITORS and engine is auditor_class(platform))
