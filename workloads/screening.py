"""Screen a workload's statements before its data is read. One that cannot be read or run costs only its own query."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sqlglot import exp
from sqlglot.errors import SqlglotError

from ..contracts.errors import ClientError
from ..sql.determinism import why_uncheckable
from ..sql.parameters import Value, filled, uses
from ..sql.statements import NotAQuery, analysing, check_is_query, invalid_query, parse, stored_tables
from .query_files import QueryFiles, QueryText

LONGEST_QUERY = 100_000  # characters


@dataclass
class Screened:
    parameters: dict[str, list[str]] = field(default_factory=dict)
    uncheckable: dict[str, str] = field(default_factory=dict)
    unusable: dict[QueryText, ClientError] = field(default_factory=dict)


def screen(found: QueryFiles, examples: Mapping[str, Value], tables: Collection[str]) -> Screened:
    """Raises if a statement is not a query, or a replacement is not one for its query."""
    screened = Screened()

    def tree_of(text: QueryText) -> exp.Expr | None:
        try:
            return checked(text, examples, tables)
        except NotAQuery:
            raise
        except ClientError as error:
            screened.unusable[text] = error
            return None

    for name, text in found.queries.items():
        screened.parameters[name] = _parameters_of(text, examples)
        if (tree := tree_of(text)) and (why := why_uncheckable(tree)):
            screened.uncheckable[name] = why
        for own in found.replacements.get(name, {}).values():
            if not ((own_tree := tree_of(own)) and tree):
                continue
            if stored_tables(text.source, tree) and not stored_tables(own.source, own_tree):
                raise _reads_no_table(own.source, text.source)
            if set(_parameters_of(own, examples)) != set(screened.parameters[name]):
                raise invalid_query(own.source, f"has other parameters than {text.source}", "Give both the same ones.")
    return screened


def screen_rewrite(
    original: QueryText, rewrite: QueryText, examples: Mapping[str, Value], tables: Collection[str]
) -> None:
    """Raises unless it could stand for the original, and its answer could be checked."""
    why = why_uncheckable(checked(rewrite, examples, tables))
    screen(QueryFiles({"": original}, {"": {"": rewrite}}), examples, tables)
    if why:
        raise invalid_query(
            rewrite.source, f"has an answer that no engine could confirm. {why.rstrip('.')}", "Change it."
        )


def checked(text: QueryText, values: Mapping[str, Value], tables: Collection[str]) -> exp.Expr:
    if len(text.sql) > LONGEST_QUERY:
        raise invalid_query(text.source, f"is longer than {LONGEST_QUERY:,} characters", "Shorten it.")
    with analysing(text.source):
        sql = filled(text.sql, text.dialect, values) if _parameters_of(text, values) else text.sql
        tree = parse(text.source, sql, text.dialect)
        check_is_query(text.source, tree, tables)
    return tree


def _reads_no_table(source: str, original: str) -> ClientError:
    return ClientError(
        "WORKLOAD_QUERY_REFUSED",
        f"{source} cannot replace {original}: its answer needs no table.",
        "A replacement that holds the answer would be timed without doing the query's work.",
        f"Compute the answer from the tables and columns that {original} reads, or remove {source}.",
        source=source,
    )


def _parameters_of(text: QueryText, declared: Mapping[str, Value]) -> list[str]:
    try:
        return list(dict.fromkeys(use.name for use in uses(text.sql, text.dialect, declared)))
    except SqlglotError:  # parsing it will say why
        return []
