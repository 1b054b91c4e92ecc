"""What an engine must provide. It moves data and runs SQL; timing and checking live elsewhere.

An engine's module is imported to answer `--help` and `list`, so it imports its driver only inside methods.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ..contracts.design import Design
from ..contracts.errors import not_installed
from ..contracts.storage import ObjectStore, StorageFormat, StoredTable, TableFormat
from ..contracts.tables import Column, Kind, Table, sql_name
from ..contracts.workload import Delete, Insert, Query, Refresh, Staged
from ..sql.dialects import rendered
from .builder import Builder
from .limits import Limit
from .profile import EngineProfile
from .releases import Releases
from .table_sql import Rows, index_steps, inserts, script

if TYPE_CHECKING:
    import pyarrow as pa

Execute = Callable[[str], "pa.Table"]  # a session's `execute`


@dataclass(frozen=True)
class Option:
    """A setting that a request may change. Its pattern keeps SQL, commands and paths out of the value."""

    pattern: str
    expects: str

    def accepts(self, value: str) -> bool:
        return re.fullmatch(self.pattern, value, re.ASCII) is not None


COUNT = Option(r"[1-9]\d{0,3}", "a whole number from 1 to 9999")
SIZE = Option(r"[1-9]\d{0,6}(mb|gb)", "a size such as 512MB or 4GB")
SWITCH = Option(r"true|false", "true or false")
IN_MEMORY = "The tables are held in memory only, so a refresh is not durable."  # a deviation of native storage
# A dialect -> the platform whose answer is what a query in that dialect means.
SOURCE_ENGINES = {"postgres": "postgresql"} | {
    n: n for n in ("clickhouse", "duckdb", "mysql", "spark", "sqlite", "trino")
}


def size_in_bytes(size: str) -> int:
    return int(size[:-2]) * {"mb": 2**20, "gb": 2**30}[size[-2:]]


@dataclass(frozen=True)
class Setup:
    folder: Path  # the engine's own, and deleted after the run
    settings: Mapping[str, str] = field(default_factory=dict)  # in lower case, and accepted by the engine's options
    url: str | None = field(default=None, repr=False)  # of the user's server, password included; None to start our own
    # Only `platform add` fills the rest. The worker runs the SQL, sets the variables and hides the secrets.
    native_settings: Mapping[str, str] = field(default_factory=dict, repr=False)  # see Engine.any_setting
    jars: Sequence[Path] = ()  # see Engine.takes_jars
    startup_sql: Sequence[str] = field(default=(), repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: Sequence[str] = field(default=(), repr=False)
    object_store: ObjectStore | None = None  # given if the data is on one
    driver: str | None = None  # from `platform add`; see Engine.takes_driver
    object_scratch: str | None = None  # then also an s3:// folder of the engine's own, deleted after the run
    tables: Sequence[Table] = ()  # all that it will hold; the worker proves that their names lead to them
    design: Design = field(default_factory=Design)  # the worker gives each table its `layout` from it


@dataclass(frozen=True)
class EngineInfo:
    """Read from the live engine. Holds nothing that changes from run to run, such as a path or a port."""

    version: str
    build: str  # tells two builds of one version apart, where the engine can
    settings: dict[str, str]
    isolation: str
    nodes: int = 1  # the machines or worker processes that share the work
    release: str | None = None  # of the `versioned` distribution; the worker fills it in
    commit: str | None = None  # of the engine's source; if None, the worker looks for a git checkout
    local_build: bool = False  # the worker sets it if the driver came from a checkout
    underlying: str | None = None  # as `Engine.underlying`, where only the live engine can tell


class Session(ABC):
    """One connection. Each concurrent stream has its own, on its own thread."""

    @abstractmethod
    def execute(self, sql: str) -> "pa.Table":
        """Run one statement, and return after its last row has arrived."""

    @abstractmethod
    def stage(self, staged: Staged) -> None:
        """Make a file readable as a table in this session, in place of any earlier one of that name."""

    def command(self, sql: str) -> None:
        """Run a statement of start-up SQL, which may return no rows."""
        self.execute(sql)

    def cancel(self) -> None:  # noqa: B027
        """Stop the running statement, from another thread. An engine that cannot is killed with its worker."""

    def prepare(self, query: Query) -> Callable[[], "list[pa.Table]"]:
        """The call that runs the query. The clock covers both this method and that call."""
        return lambda: [self.execute(sql) for sql in query.statements]

    def explain(self, query: Query) -> str:
        """The engine's plan for the query, which is not run."""
        plans = (self.execute(f"explain {sql}") for sql in query.statements)
        return "\n\n".join("\n".join(map(str, plan.columns[-1].to_pylist())) for plan in plans)

    def profile(self, query: Query) -> EngineProfile:
        """Run the query under the engine's own profiler. Never called while the clock runs."""
        self.prepare(query)()
        return EngineProfile([], "This engine's adapter has no `profile` method, so only the whole time is known.")

    def refresh(self, refresh: Refresh) -> None:
        with self.transaction():
            for staged in refresh.staged:
                self.stage(staged)
            for change in refresh.changes:
                if isinstance(change, Insert):
                    self.insert(change)
                else:
                    self.delete(change)

    def transaction(self) -> AbstractContextManager[object]:
        return nullcontext()

    def insert(self, change: Insert) -> None:
        self.execute(f"insert into {change.table} {change.select}")

    def delete(self, change: Delete) -> None:
        self.execute(f"delete from {change.table} where ({', '.join(change.columns)}) in ({change.select})")


class Engine(ABC):
    title: ClassVar[str]
    packages: ClassVar[tuple[str, ...]]  # the distributions that it needs
    requirements: ClassVar[tuple[str, ...]] = ()  # what to ask pip for, if their bare names will not do
    extra: ClassVar[str | None] = None  # the benchgate extra that installs them
    options: ClassVar[Mapping[str, Option]] = {}
    # A workload's trait, such as "many_joins" -> the options that this engine needs for it, unless the user sets them.
    trait_settings: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    any_setting: ClassVar[bool] = False  # it hands `Setup.native_settings` to the engine as they are
    takes_jars: ClassVar[bool] = False  # it puts `Setup.jars` on the class path
    takes_driver: ClassVar[bool] = False  # it loads `Setup.driver`, and `dialects.NAME` is its class for each dialect
    speaks_sql: ClassVar[bool] = True  # False if it runs a workload's queries only as dataframe code
    schemes: ClassVar[tuple[str, ...]] = ()  # of the URLs by which it can reach a server
    versioned: ClassVar[str | None] = None  # the distribution whose release `name@VERSION` chooses
    releases: ClassVar[Releases | None] = None  # which of them can run; without it, any is tried
    limits: ClassVar[tuple[Limit, ...]] = ()  # the types, names and values that it cannot hold
    lacks_types: ClassVar[tuple[Kind, ...]] = ()  # it holds such values as floats, ISO text, or 0 and 1
    physical_design: ClassVar[str]  # how it stores any table. Its `builder` records the indexes and the sort order
    # What it builds for another engine's design. With any of these, `load` follows `table.layout`, through `builder`.
    designs: ClassVar[Literal["indexes", "sorting", "only its own"] | None] = None
    quote: ClassVar[str] = '"'  # around a name, whatever its settings
    dialect: ClassVar[str] = ""  # sqlglot's name for its SQL, into which users' queries are translated; "" is generic
    rendering: str = ""  # names benchgate's own rules for its SQL, in sql/dialects, which run off the clock
    dialect_rules: ClassVar[tuple[str, ...]] = ()  # what those and `rewrite` change
    deviations: ClassVar[tuple[str, ...]] = ()
    reads_in_place: ClassVar[tuple[TableFormat, ...]] = ()  # the formats that `attach` takes
    writes_in_place: ClassVar[tuple[TableFormat, ...]] = ()  # those of them in which it can run a refresh
    reads_through_library: ClassVar[tuple[TableFormat, ...]] = ()  # those for which it imports deltalake or pyiceberg
    why_not_in_place: ClassVar[str] = ""  # a sentence about the other formats
    adapts_columns: ClassVar[bool] = False  # `attach` honours a StoredTable's files, names, casts and partitions
    server_shares_home: ClassVar[bool] = False  # a user's server reads this machine's files at the same paths
    reads_object_store: ClassVar[bool] = False  # `load` and `attach` take s3:// addresses, and `stage` a `uri`
    only_on_disk: ClassVar[tuple[TableFormat, ...]] = ()  # the formats that `attach` cannot read there all the same
    writes_only_on_objects: ClassVar[tuple[TableFormat, ...]] = ()  # the formats that it cannot refresh on a disk
    atomic_refresh: ClassVar[bool] = False
    reusable: ClassVar[bool] = False  # a copy of its closed folder opens as the same database
    restartable: ClassVar[bool] = False  # after `keep_tables` and `close`, a new process on its folder has the tables
    movable: ClassVar[bool] = True  # False if a copy of that folder, at another path, would lack the tables
    in_memory: ClassVar[bool] = False  # it holds the tables in memory only
    writes_only_spill: ClassVar[bool] = False  # all that its process writes to disk during a query is temporary
    underlying: ClassVar[str | None] = None  # the engine that computes its answers, which therefore never checks them
    auditor: ClassVar[str] = "duckdb"  # the auditor that is asked first, unless that is the underlying one
    disk_factor: ClassVar[float] = 1.0  # peak use, in multiples of the data as compressed Parquet
    memory_factor: ClassVar[float] = 1.0  # likewise, with no `memory_limit`
    spills: ClassVar[bool] = False  # at any scale it keeps within `memory_limit`, and puts the rest on disk
    limits_each_query: ClassVar[bool] = False  # so concurrent queries take a `memory_limit` each
    memory_share: ClassVar[float | None] = None  # of the machine's memory: its limit, if it spills and is given none
    memory_overhead: ClassVar[int] = 200_000_000  # bytes that its processes take beyond that limit, or with no data

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.design_bytes)

    @classmethod
    def can_refresh(cls, format: StorageFormat, *, on_objects: bool) -> bool:
        return format in ("native", *cls.writes_in_place) and (on_objects or format not in cls.writes_only_on_objects)

    @classmethod
    def known_releases(cls) -> Releases | None:
        """None for a subclass that inherits them, but takes its releases from another distribution."""
        return cls.releases if cls.releases and cls.releases.package == cls.versioned else None

    @classmethod
    def packages_needed(cls, url: str | None) -> tuple[str, ...]:
        return cls.packages

    @classmethod
    def check_installed(cls, url: str | None = None) -> None:
        """Raise a PlatformError that gives the command to install whatever is missing."""
        for package in cls.packages_needed(url):
            try:
                distribution(package)
            except PackageNotFoundError:
                needed = cls.requirements or cls.packages
                raise not_installed("PLATFORM_NOT_INSTALLED", cls.title, package, *needed, extra=cls.extra) from None

    @classmethod
    def installed_build(cls) -> object:
        """Changes when the engine on this machine is upgraded. It is known without starting it."""
        return [distribution(package).version for package in cls.packages]

    @classmethod
    def reads_as_written(cls, dialect: str) -> bool:
        """DataFusion and Polars parse PostgreSQL's SQL, but give it meanings of their own."""
        return cls.dialect == dialect and cls.underlying in (None, SOURCE_ENGINES.get(dialect))

    @classmethod
    def native_type(cls, column: Column) -> str | None:
        """Its own type for a column that has a `logical` type, to which `load` converts. None keeps the files' text."""
        return None

    @classmethod
    def rewrite(cls, sql: str) -> str:
        """Turn standard SQL into the engine's dialect, by rules that apply to all queries alike. It is timed."""
        return sql

    @classmethod
    def statements(cls, query: Query) -> list[str]:
        """As the engine would get them."""
        sent = query.for_engine(cls)
        return [cls.rewrite(rendered(sql, "" if sent.as_written else cls.rendering)) for sql in sent.statements]

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        """The statements that create and fill a table, in a script that reproduces a failure without benchgate."""
        key = f", primary key ({', '.join(map(sql_name, table.key))})" if table.key else ""
        create = f"create table {table.sql_name} ({table.sql_columns}{key})"
        indexes = index_steps(table) if table.layout else ()
        return script(table, create, inserts(table.sql_name, rows, cls.dialect), indexes)

    @abstractmethod
    def describe(self) -> EngineInfo: ...

    @abstractmethod
    def load(self, table: Table, files: Sequence[Path]) -> None:
        """Create the table, fill it from Parquet files, and build its indexes and statistics."""

    def attach(self, table: Table, stored: StoredTable) -> None:
        """Make the table readable where it lies. No row is copied or cached: each query reads the files."""
        raise NotImplementedError

    @abstractmethod
    def session(self) -> Session: ...

    def stored_bytes(self) -> int | None:
        """The size of the loaded tables on disk, indexes included. None if it is unknown."""
        return None

    def design_bytes(self) -> int | None:
        """A size that grows by that of each index as soon as it is built."""
        return self.stored_bytes()

    def spilled_bytes(self) -> int | None:
        """A running total of the temporary files that queries have written. Never called while the clock runs."""
        return None

    def keep_tables(self) -> None:  # noqa: B027
        """Have `close` leave the tables in the folder. Called only if it is `restartable`."""

    @abstractmethod
    def close(self) -> None:
        """Release everything. May be called from another thread, after every session has been cancelled."""


def quoted(text: object) -> str:
    """A standard SQL string literal."""
    return "'" + str(text).replace("'", "''") + "'"


@contextmanager
def in_transaction(command: Callable[[str], object], begin: str = "begin") -> Iterator[None]:
    try:
        command(begin)
        yield
        command("commit")
    except BaseException:
        with suppress(Exception):  # a lost connection must not hide the first error
            command("rollback")
        raise


def arrow_table(
    rows: Sequence[Sequence[object]], fields: Sequence[Any] | None, array: "Callable[[Sequence[Any], Any], pa.Array]"
) -> "pa.Table":
    """Of a DB-API cursor's rows and its `description`. `array` converts the values of one field."""
    import pyarrow as pa

    columns = list(zip(*rows, strict=True)) or [()] * len(fields or ())
    return pa.table(list(map(array, columns, fields or ())), names=[field[0] for field in fields or ()])


def one_ahead(blocks: Iterator[Any]) -> Iterator[Any]:
    """For a load: the next block of rows is converted while the server takes this one."""
    with ThreadPoolExecutor(1) as converter:
        coming = converter.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = converter.submit(next, blocks, None)
            yield block


def escaped(text: object) -> str:
    """A string literal for the dialects in which a backslash escapes."""
    return "'" + re.sub(r"['\\]", r"\\\g<0>", str(text)) + "'"
