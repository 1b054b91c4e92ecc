"""Our schema in Trino's catalogs, and how files become tables in it."""

import json
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contracts.errors import PlatformError, invalid
from ...contracts.storage import Address, StoredTable, TableFormat
from ...contracts.tables import Table
from ...storage.object_store import arrow_dataset, is_remote
from ..engine import Setup, quoted
from ..private_server import own_schema
from ..table_sql import as_text
from .connection import CATALOG_PARAMETERS, STORE_AGAIN, Login
from .node import CATALOGS

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset

Run = Callable[[str], list[list[Any]]]  # runs a statement, and gives its rows
STATEMENT_CHARACTERS = 900_000  # Trino allows a million by default


class Schema:
    """It is created in a catalog when the first table needs it there."""

    def __init__(self, setup: Setup, login: Login) -> None:
        self.setup, self.login = setup, login
        self.name = "_".join(filter(None, [login.schema, own_schema(setup.url)]))
        self.catalogs = dict(login.catalogs)
        self.created: dict[tuple[str, str], list[str]] = {}  # a catalog and a schema -> the tables registered there
        self.behind_views: dict[str, str] = {}

    def check_catalogs(self, run: Run) -> None:
        """The catalog in a URL's path also serves the format that its connector reads."""
        connectors = dict(map(tuple, run("select catalog_name, connector_name from system.metadata.catalogs")))
        for catalog in (self.login.catalog, *self.catalogs.values()):
            if catalog not in connectors:
                message = f"Trino has no catalog {catalog} for this login. It has: {', '.join(sorted(connectors))}."
                raise invalid("connection", message, STORE_AGAIN)
        served = {format_: self.login.catalog for format_, c in CATALOGS.items() if c == connectors[self.login.catalog]}
        self.catalogs = served | self.catalogs

    def catalog_for(self, format_: TableFormat) -> str:
        if format_ not in self.catalogs:
            message = f"The connection names no catalog that reads {format_.title()} files."
            action = f"Add ?{CATALOG_PARAMETERS[format_]}=CATALOG to its URL. {STORE_AGAIN}"
            raise invalid("connection", message, action)
        return self.catalogs[format_]

    def within(self, run: Run, catalog: str, suffix: str = "") -> str:
        """Catalogs may share a metastore, in which case the schema is there already."""
        schema = name(catalog, self.name + suffix)
        if (catalog, self.name + suffix) not in self.created:
            root = self.setup.object_scratch if self.login.is_private else self.login.location
            location = f" with (location = {quoted(f'{root}/{self.name}{suffix}')})" if root else ""
            run(f"create schema if not exists {schema}{location}")
            self.created[catalog, self.name + suffix] = []
        return schema

    def readable(self, run: Run, table: Table, files: Sequence[Address]) -> str:
        """A SELECT of the files' rows. A cluster with no Hive catalog cannot read files, so it is sent their rows."""
        scratch = name(f"files_{secrets.token_hex(8)}")
        if "parquet" in self.catalogs:
            scratch = f"{self.within(run, self.catalogs['parquet'], '_files')}.{scratch}"
            return self._external(run, scratch, table, files)
        scratch = f"{self.within(run, self.login.catalog)}.{scratch}"
        run(f"create table {scratch} ({column_definitions(table)})")
        for statement in _inserts(scratch, table, arrow_dataset(files, self.setup.object_store)):
            run(statement)
        return f"select * from {scratch}"

    def attach(self, run: Run, table: Table, stored: StoredTable) -> None:
        """Queries name tables in one catalog, so a table that another one reads gets a view there."""
        catalog = self.catalog_for(stored.format)
        direct = catalog == self.login.catalog and not (stored.format == "parquet" and _instants(table))
        suffix = "" if direct else f"_{stored.format}"
        target = f"{self.within(run, catalog, suffix)}.{name(table.name)}"
        rows = f"select * from {target}"
        if stored.format == "parquet":
            rows = self._external(run, target, table, stored.files)
            run(f"analyze {target}")  # the statistics go to the metastore
        else:
            ours = f"{quoted(self.name + suffix)}, {quoted(table.name.lower())}"
            metadata = f", {quoted(stored.metadata.rpartition('/')[2])}" if stored.metadata else ""
            self.created[catalog, self.name + suffix].append(table.name.lower())
            with _reading(stored.location):
                run(f"call {name(catalog)}.system.register_table({ours}, {_declared_location(stored)}{metadata})")
        if not direct:
            run(f"create view {name(table.name)} security invoker as {rows}")
            self.behind_views[table.name] = target

    def writable(self, table: str) -> str:
        return self.behind_views.get(table, table)

    def _external(self, run: Run, target: str, table: Table, files: Sequence[Address]) -> str:
        """A Hive table reads a whole folder. On S3 it holds only these files, and here we make one of links."""
        folder = str(files[0]).rpartition("/")[0] if files and is_remote(files[0]) else self._links(files)
        properties = f"format = 'PARQUET', external_location = {_uri(folder)}"
        with _reading(folder):
            run(f"create table {target} ({column_definitions(table, zoned=False)}) with ({properties})")
        zones = {column: f"with_timezone({name(column)}, 'UTC') as " for column in _instants(table)}
        return (
            f"select {', '.join(zones.get(column, '') + name(column) for column in table.column_names)} from {target}"
        )

    def _links(self, files: Sequence[Address]) -> str:
        folder = self.setup.folder.absolute() / "links" / secrets.token_hex(8)
        folder.mkdir(parents=True)
        for number, file in enumerate(files):
            (folder / f"{number}.parquet").symlink_to(Path(file).absolute())
        return str(folder)

    def drop(self, run: Run) -> None:
        for (catalog, schema), registered in reversed(self.created.items()):
            if registered:
                _empty(run, catalog, schema, registered)
            run(f"drop schema if exists {name(catalog, schema)} {'restrict' if registered else 'cascade'}")


def _empty(run: Run, catalog: str, schema: str, registered: Sequence[str]) -> None:
    """DROP would delete a registered table's files. So would CASCADE, if a cancelled registration went through."""
    tables = f"{name(catalog)}.information_schema.tables where table_schema = {quoted(schema)}"
    for table, kind in run(f"select table_name, table_type from {tables}"):
        if table in registered:
            run(f"call {name(catalog)}.system.unregister_table({quoted(schema)}, {quoted(table)})")
        else:
            run(f"drop {'view' if kind == 'VIEW' else 'table'} if exists {name(catalog, schema, table)}")


def _uri(address: str) -> str:
    return quoted(address if "://" in address else f"file://{address}")


def _declared_location(stored: StoredTable) -> str:
    """Trino wants an Iceberg table's folder as its metadata spells it, with or without `file://`."""
    if stored.metadata and not is_remote(stored.metadata):
        return quoted(json.loads(Path(stored.metadata).read_bytes())["location"])
    return _uri(stored.location)


def _instants(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.kind == "timestamptz"]


@contextmanager
def _reading(folder: str) -> Iterator[None]:
    from trino.exceptions import TrinoQueryError

    try:
        yield
    except TrinoQueryError as error:
        if not re.search("location|metadata file|transaction log", error.message, re.IGNORECASE):
            raise
        raise PlatformError(
            "PLATFORM_STORAGE_NOT_SHARED",
            f"Trino cannot read {folder}: {error.message}",
            "The cluster does not see the files at that address, or its catalog has no right to read them.",
            "Pass --data CONNECTION with a bucket that the cluster can read, or share BENCHGATE_HOME with it.",
        ) from error


def _inserts(target: str, table: Table, files: "Dataset") -> Iterator[str]:
    """The rows go as JSON in one text, which Trino plans far faster than a long list of VALUES."""
    casts = ", ".join(f"cast(r[{n}] as {kind})" for n, kind in enumerate(column_types(table), 1))

    def statement(rows: list[str]) -> str:
        parsed = f"cast(json_parse({quoted('[' + ','.join(rows) + ']')}) as array(array(varchar)))"
        return f"insert into {target} select {casts} from unnest({parsed}) as given (r)"

    rows, size = [], 0
    for batch in files.to_batches(columns=table.column_names):
        for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            row = json.dumps([value if value is None else as_text(value) for value in values], separators=(",", ":"))
            if rows and size + len(row) > STATEMENT_CHARACTERS:
                yield statement(rows)
                rows, size = [], 0
            rows.append(row)
            size += len(row) + row.count("'") + 1
    if rows:
        yield statement(rows)


def column_types(table: Table, *, zoned: bool = True) -> list[str]:
    """A Hive table has no timestamp with a zone. Without `zoned`, an instant is its time in UTC."""
    types = {"text": "varchar", "timestamp": "timestamp(6)", "timestamptz": "timestamp(6)" + " with time zone" * zoned}
    return [types.get(column.kind, column.sql_type) for column in table.columns]


def column_definitions(table: Table, *, zoned: bool = True) -> str:
    columns = zip(table.column_names, column_types(table, zoned=zoned), strict=True)
    return ", ".join(f"{name(column)} {kind}" for column, kind in columns)


def name(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)
