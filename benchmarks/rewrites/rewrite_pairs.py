"""Give the gate on generated databases two texts, without a run. The tests use this too."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchgate.contracts.design import Design, Layout
from benchgate.contracts.workload import Query
from benchgate.gates.equivalence import Engines, Outcome, compare_texts
from benchgate.gates.equivalence.constraints import Schema, read_schema
from benchgate.gates.equivalence.differences import Pair, Text
from benchgate.gates.equivalence.engines import ScratchEngine
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.runtime.plans.auditors import with_own_tables
from benchgate.storage.names import plugins
from benchgate.workloads.data.declared import DeclaredSchema
from benchgate.workloads.design.holding import native_types

SCHEMA, *_CASES = Path(__file__).with_name("equivalent.sql").read_text().split("\n-- ")
EQUIVALENT = {
    name: [sql.rstrip(";") for sql in texts] for name, *texts in (each.strip().split("\n") for each in _CASES)
}


@contextmanager
def engines_for(platform: str, schema: Schema) -> Iterator[Engines]:
    with TemporaryDirectory() as name:
        folder, engine = Path(name), plugins.load("platform", platform)
        native = {name: native_types(engine, table, is_declared=False) for name, table in schema.tables.items()}
        design = Design({name: Layout(native=types) for name, types in native.items() if types})
        setup = Setup(folder / "engine", with_own_tables(platform).settings, design=design)
        tables = [table.with_layout(design) for table in schema.tables.values()]
        start = partial(Worker, plugins.target(platform, None), setup, folder / "log", 60)
        with closing(ScratchEngine(engine, start, tables, folder)) as scratch:
            yield Engines(scratch, scratch)


def compared(schema: Schema, engines: Engines, *texts: Sequence[str], **options: Any) -> Outcome:
    def text(sql: str) -> Text:
        return Text.of(Query("query", (), (sql,)), schema.dialect, list(schema.tables.values()))

    return compare_texts(schema, [Pair.of(*map(text, both)) for both in texts], engines, **options)


def declared(sql: str, dialect: str = "duckdb") -> Schema:
    with TemporaryDirectory() as folder:
        (Path(folder) / "schema.sql").write_text(sql)
        tables = list(DeclaredSchema(Path(folder), dialect).tables.values())
    return read_schema(tables, sql, dialect)
