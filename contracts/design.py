"""How an engine creates and lays out a workload's tables. It crosses into the worker process."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class DesignFile:
    source: str  # as errors and results name it
    sql: str


@dataclass(frozen=True)
class Index:
    """A plain B-tree, which each adapter writes in its own SQL."""

    columns: tuple[str, ...]
    name: str = ""


@dataclass(frozen=True)
class Step:
    """A statement in the engine's own SQL."""

    sql: str
    index: str = ""  # the name of the index or the projection that it builds


@dataclass(frozen=True)
class Layout:
    """Of one table. The adapter runs `create` and `before`, fills the table, and builds `indexes` and `after`."""

    is_source: bool = False  # the queries are in this engine's SQL, so it keeps its default semantics
    create: str = ""  # in place of the adapter's own CREATE TABLE and primary key
    before: tuple[str, ...] = ()
    create_types: tuple[str, ...] = ()  # they run before `create`, each once in a database
    native: Mapping[str, str] = field(default_factory=dict)  # by column: the type to which the files' text is converted
    omitted: tuple[str, ...] = ()  # the columns that the engine cannot hold, which `Table.laid_out` leaves out
    sort: tuple[str, ...] = ()  # the columns by which the rows are stored
    partition: tuple[str, ...] = ()  # for Parquet in place, those that name its folders
    indexes: tuple[Index, ...] = ()
    after: tuple[Step, ...] = ()
    # For a view of files: each column's declared type, and its COLLATE clause.
    types: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # Our checks must be exact whatever the declared types are. These give a column's value in its standard type, and
    # a form of it that compares byte by byte. The last ends each statement of a check.
    plain: Mapping[str, str] = field(default_factory=dict)
    bytewise: Mapping[str, str] = field(default_factory=dict)
    check_settings: str = ""


@dataclass(frozen=True)
class Design:
    """Of a workload on one platform. A standard benchmark has the empty one, and gets each adapter's own."""

    layouts: Mapping[str, Layout] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()  # what was declared and is not built, each with the reason
    files: tuple[str, ...] = ()  # those that declare it
    beyond_keys: bool = False  # it has an index, a sort order, partitions or an encoding that no key implies

    @property
    def is_source(self) -> bool:
        return any(layout.is_source for layout in self.layouts.values())


@dataclass(frozen=True)
class Built:
    """A statement that ran in the load."""

    statement: str
    seconds: float | None = None  # None for one that creates or fills a table, which is the load itself
    bytes: int | None = None  # by which the database grew, if the engine tells
    index: str = ""
