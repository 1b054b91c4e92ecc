"""Screen a workload's statements before its data is read. One that cannot be read or run costs only its own query."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..contracts.errors import ClientError
from ..contracts.tables import Table
from ..sql.as_written import without_format
from ..sql.clock import pinned
from ..sql.ddl.catalog import Catalog
from ..sql.ddl.views import Expansion
from ..sql.determinism import why_uncheckable
from ..sql.estimates import estimates_in
from ..sql.parameters import Use, Value, filled, uses
from ..sql.statements import LONGEST_QUERY, NotAQuery, analysing, check_is_query, invalid_query, parse, stored_tables
from .query_files import QueryFiles, QueryText
from .settings import FILE, Settings

Parsed = tuple[QueryText, exp.Expr]


@dataclass(frozen=True, kw_only=True)
class Screened:
    queries: dict[str, QueryText] = field(default_factory=dict)
    replacements: dict[str, dict[str, QueryText]] = field(default_factory=dict)  # query -> platform -> its own text
    parameters: dict[str, list[str]] = field(default_factory=dict)  # the keys that each query draws
    uncheckable: dict[str, str] = field(default_factory=dict)  # query -> why
    unusable: dict[QueryText, ClientError] = field(default_factory=dict)  # texts that must never reach an engine


def screen(found: QueryFiles, settings: Settings, catalog: Catalog) -> Screened:
    """Raises if a statement is not a query, or a replacement is not one for its query."""
    screened = Screened()

    def read(query: str, text: QueryText) -> tuple[QueryText, exp.Expr | None]:
        try:
            return checked(query, text, settings, catalog)
        except NotAQuery:
            raise
        except ClientError as error:
            screened.unusable[text] = error
            return text, None

    for name, text in found.queries.items():
        screened.parameters[name] = _keys_of(name, text, settings)
        screened.queries[name], tree = read(name, text)
        if tree and (why := why_uncheckable(tree)):
            screened.uncheckable[name] = why
        for platform, own in found.replacements.get(name, {}).items():
            screened.replacements.setdefault(name, {})[platform], own_tree = read(name, own)
            if own_tree and tree:
                _check_stands_for(name, (text, tree), (own, own_tree), settings)
    return screened


def screen_rewrite(
    query: str, original: QueryText, rewrite: QueryText, settings: Settings, catalog: Catalog
) -> QueryText:
    """Raises unless it could stand for the original, and its answer could be checked."""
    text, tree = checked(query, rewrite, settings, catalog)
    asked = None
    with suppress(ClientError):  # which a run of the original reports
        asked = checked(query, original, settings, catalog)[1]
    if asked:
        _check_stands_for(query, (original, asked), (rewrite, tree), settings)
    if estimates_in(tree) and not (asked and estimates_in(asked)):
        problem = f"estimates a count or a quantile, and {original.source} asks for exact values"
        raise invalid_query(rewrite.source, problem, f"Use the exact function, or estimate in {original.source} too.")
    if why := why_uncheckable(tree):
        raise invalid_query(
            rewrite.source, f"has an answer that no engine could confirm. {why.rstrip('.')}", "Change it."
        )
    return text


def checked(query: str, text: QueryText, settings: Settings, catalog: Catalog) -> Parsed:
    """The text with its views expanded, and its tree."""
    if len(text.sql) > LONGEST_QUERY:
        raise invalid_query(text.source, f"is longer than {LONGEST_QUERY:,} characters", "Shorten it.")
    with analysing(text.source):
        values = settings.examples(query)
        if missing := next((use for use in _uses_in(text, values) if use.name not in values), None):
            raise _has_no_values(query, text, missing)
        now = settings.now or datetime.now(UTC)
        expansion = Expansion(catalog, partial(_for_screening, catalog.dialect, text.dialect))
        check_is_query(text.source, tree := parse(text.source, runnable(text, values, now), text.dialect))
        if expansion.changes(text.source, text.dialect, tree):
            sql = expansion.of(text.source, text.sql, text.dialect, values)
            materialized = tuple(str(view) for view in expansion.views if view.is_materialized)
            text = replace(text, sql=sql, written=text.sql, materialized=materialized)
            tree = parse(text.source, runnable(text, values, now), text.dialect)
        runnable(text, values, settings.now)  # last, since a statement that writes is the graver fault
    return text, tree


def _for_screening(source: str, dialect: str, view: str) -> str:
    """A replacement's views are translated in earnest once the tables' types are known."""
    return view if source == dialect else parse("", view, source).sql(dialect)


def runnable(text: QueryText, values: Mapping[str, Value], now: datetime | None, tables: Sequence[Table] = ()) -> str:
    """With its parameters filled in, its clock pinned, and without the FORMAT that only a client needs."""
    try:
        sql = without_format(filled(text.sql, text.dialect, values), text.dialect)
    except SqlglotError:  # parsing it will say why
        return text.sql
    moment = now or datetime.now(UTC)
    if (fixed := pinned(sql, text.dialect, moment, tables)) != sql and not now:
        raise ClientError(
            "WORKLOAD_QUERY_UNCHECKABLE",
            f"{text.source} reads the clock, so no auditor could confirm its answer.",
            f"{FILE} does not say what time it is for the queries.",
            f"Put the time of the data in the first line of {FILE}, like: now = {moment:%FT%TZ}",
            source=text.source,
        )
    return fixed


def _check_stands_for(query: str, original: Parsed, other: Parsed, settings: Settings) -> None:
    (text, tree), (own, own_tree) = original, other
    if stored_tables(text.source, tree) and not stored_tables(own.source, own_tree):
        raise ClientError(
            "WORKLOAD_QUERY_REFUSED",
            f"{own.source} cannot replace {text.source}: its answer needs no table.",
            "A replacement that holds the answer would be timed without doing the query's work.",
            f"Compute the answer from the tables and columns that {text.source} reads, or remove {own.source}.",
            source=own.source,
        )
    if set(_keys_of(query, own, settings)) != set(_keys_of(query, text, settings)):
        raise invalid_query(own.source, f"has other parameters than {text.source}", "Give both the same ones.")


def _has_no_values(query: str, text: QueryText, use: Use) -> ClientError:
    key = f'"{query}.{use.name}"' if use.name.isdigit() else use.name
    action = f"Give its values in {FILE} under [parameters], like {key} = [1, 2]."
    return invalid_query(text.source, f"has a parameter with no values: {text.sql[use.start : use.end][:40]}", action)


def _keys_of(query: str, text: QueryText, settings: Settings) -> list[str]:
    return settings.keys_of(query, (use.name for use in _uses_in(text, settings.examples(query))))


def _uses_in(text: QueryText, declared: Mapping[str, Value]) -> list[Use]:
    try:
        return list(uses(text.sql, text.dialect, declared))
    except SqlglotError:  # parsing it will say why
        return []
