"""The gate for rewrites, on an agent's query and its reference. The databases obey what their SQLite file declares."""

import re
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from time import monotonic

import pyarrow as pa

from ...agents.evaluators.sql_host import DatabaseFile, NoResult, fetched
from ...agents.evaluators.sqlite_files import DECLARATIONS, read_only
from ...contracts.counting import grouped
from ...contracts.errors import ExecutionError
from ...contracts.tables import Column, Kind, Table, folded
from ...contracts.workload import Query
from ...platforms.sqlite import SQLite
from ...platforms.sqlite.storage import as_held
from ...sql.as_written import with_plain_strings
from ...sql.bounds.steady_forms import whole_forms
from ...sql.statements import if_possible
from ...storage.scratch_duckdb import scratch_duckdb
from ...storage.tables.arrow import rows_of
from . import SEED, Engines, Search
from .conditions import Calculator
from .constraints import Key, Rows, Schema
from .differences import Pair, Text, Trial
from .engines import Answer, RowsRefused

DATABASES = 100
HANG_SECONDS = 2
# By the first pattern that a declared type holds. Any other is text.
KINDS: dict[Kind, str] = {"int64": "int|bool", "timestamp": "time", "date": "date", "float64": "real|floa|doub|num|dec"}


def difference_on_generated(database: DatabaseFile, reference: str, query: str) -> str | None:
    """Empty if there is none. None if the queries cannot be analysed, or no database gave the reference an answer."""
    with if_possible():
        engine = _empty_copy(database.file)
        tables = list(engine.schema.tables.values())
        pair = Pair(as_written(reference, database, tables), as_written(query, database, tables))
        if not ((one := pair.original.statement) and (other := pair.rewrite.statement)):
            return None
        if one.resolved == other.resolved:
            return ""
        if (read := one.tables | other.tables) <= engine.schema.tables.keys():  # which has no views
            search = SearchWithoutTies(engine.schema.around(read), pair, engine)
            outcome = search.run(DATABASES, lambda _: None)
            if outcome.counterexample:
                return outcome.counterexample.trial.difference
            return "" if outcome.not_empty else None
    return None


def as_written(sql: str, database: DatabaseFile, tables: Sequence[Table] = ()) -> Text:
    """The engine gets these very words. Only the analysis gets single quotes around SQLite's double-quoted strings."""
    query, tables = Query("The query", (), (sql,), translate=lambda *_: sql), tables or database.tables
    with if_possible():
        plain = with_plain_strings(sql, tables) if database.dialect == "sqlite" else sql
        text = Text.of(replace(query, statements=(plain,)), database.dialect, tables)
        if text.rules:  # which fails for a LIMIT that is not a number
            return text
    return Text(query, None)


class EmptyCopy:
    """A file's own tables in memory, with their collations and checks. It inserts each database and rolls it back."""

    is_quick = True

    def __init__(self, file: Path) -> None:
        self.folder, self.hangs = Path.cwd(), 0
        self.connection = sqlite3.connect(":memory:", isolation_level=None)
        with closing(read_only(file)) as source:
            for (declaration,) in source.execute(f"{DECLARATIONS} ('table', 'index')"):
                with suppress(sqlite3.Error):
                    self.connection.execute(declaration)
        self.schema = _declared(self.connection)

    def answers(self, rows: Rows, queries: Sequence[Query]) -> list[Answer]:
        self.connection.execute("begin")
        try:
            for name, own in rows.items():
                table = self.schema.tables[name]
                columns, marks = ", ".join(each.sql_name for each in table.columns), ", ".join("?" * len(table.columns))
                insert = f"insert into {table.sql_name} ({columns}) values ({marks})"
                self.connection.executemany(insert, [tuple(map(as_held, row)) for row in own])
            return [self._answer(query.for_engine(SQLite).statements[0]) for query in queries]
        except sqlite3.Error:
            raise RowsRefused from None
        finally:
            self.connection.rollback()

    def _answer(self, sql: str) -> Answer:
        deadline = monotonic() + HANG_SECONDS
        self.connection.set_progress_handler(lambda: monotonic() > deadline, 10_000)
        try:
            return fetched(self.connection.execute(sql))
        except (sqlite3.Error, NoResult) as error:
            if isinstance(error, NoResult) or monotonic() > deadline:
                self.hangs += 1
                raise RowsRefused from None
            return ExecutionError("QUERY_FAILED", str(error), "SQLite refused it.", "Correct it.")
        finally:
            self.connection.set_progress_handler(None, 0)


class SearchWithoutTies(Search):
    """A question in words seldom says what a tie should give, so a database on which one matters shows nothing."""

    def __init__(self, schema: Schema, pair: Pair, engine: EmptyCopy) -> None:
        super().__init__(schema, [pair], Engines(engine, engine), Calculator(_duckdb(engine.folder)), SEED)
        self.engine = engine
        texts = (pair.original, pair.rewrite)
        self.forms = {t: list(map(t.form, whole_forms(t.statement.resolved))) for t in texts if t.statement}

    def _trial(self, pair: Pair, rows: Rows, *, on_real: bool = False) -> Trial:
        with suppress(RowsRefused):
            trial = super()._trial(pair, rows)
            if not (trial.difference and any(self._rests_on_a_tie(text, rows) for text in self.forms)):
                return trial
        return Trial(None)

    def _rests_on_a_tie(self, text: Text, rows: Rows) -> bool:
        rows, forms = {name: rows[name] for name in self.read}, self.forms[text]
        answers = self.engine.answers(rows, forms)
        answers += self.engine.answers({name: own[::-1] for name, own in rows.items()}, forms[:1])
        self.engine.connection.execute("pragma reverse_unordered_selects = on")
        try:
            answers += self.engine.answers(rows, forms[:1])
        finally:
            self.engine.connection.execute("pragma reverse_unordered_selects = off")
        first, *others = [rows_of(each) if isinstance(each, pa.Table) else [] for each in answers]
        rules, keys = text.rules, [[row[position - 1] for position in text.rules.order] for row in first]
        cuts = [cut for cut in (rules.offset, rules.offset + (rules.limit or 0)) if 0 < cut < len(keys) and rules.order]
        return any(keys[cut - 1] == keys[cut] for cut in cuts) or any(Counter(e) != Counter(first) for e in others)


_empty_copy, _duckdb = lru_cache(100)(EmptyCopy), cache(scratch_duckdb)


def _declared(connection: sqlite3.Connection) -> Schema:
    """From SQLite's own catalog. Published files have foreign keys that lead nowhere, which are left out."""

    def listed(what: str, source: str) -> dict[str, list[tuple]]:
        rows = connection.execute(f"select t.name, {what} from sqlite_master t, {source}")
        return grouped((folded(table), tuple(own)) for table, *own in rows)

    columns = listed('c.name, c.type, c."notnull" or c.pk, c.pk', "pragma_table_info(t.name) c where t.type = 'table'")
    kinds: dict[tuple[str, str], Kind] = {
        (table, folded(name)): _kind(kind) for table, own in columns.items() for name, kind, *_ in own
    }
    keys = {
        table: tuple(folded(c[0]) for c in sorted(own, key=lambda c: c[3]) if c[3]) for table, own in columns.items()
    }
    references = []
    for table, own in listed('k.id, k."table", k."from", k."to"', "pragma_foreign_key_list(t.name) k").items():
        for (_, parent), pairs in grouped(((id_, folded(to)), pair) for id_, to, *pair in own).items():
            child = Key(table, tuple(folded(name) for name, _ in pairs))
            target = Key(parent, tuple(folded(name) for _, name in pairs if name) or keys.get(parent, ()))
            if len(target.columns) == len(pairs) and all((parent, name) in kinds for name in target.columns):
                references.append((child, target))
                kinds |= {(table, a): kinds[parent, b] for a, b in zip(child.columns, target.columns, strict=True)}
    indexes = 'pragma_index_list(t.name) i, pragma_index_info(i.name) c where i."unique" and not i.partial'
    unique = [
        Key(table, tuple(map(folded, names)))
        for table, own in listed("i.name, c.name", indexes).items()
        for names in grouped(own).values()
        if all(names)
    ]
    tables = {
        table: Table(table, tuple(Column(folded(c[0]), kinds[table, folded(c[0])], nullable=not c[2]) for c in own))
        for table, own in columns.items()
    }
    return Schema(tables, "sqlite", (*(Key(*each) for each in keys.items() if each[1]), *unique), tuple(references))


def _kind(declared: str) -> Kind:
    for kind, pattern in KINDS.items():
        if re.search(pattern, declared, re.IGNORECASE):
            return kind
    return "text"
