"""A benchmark's description: enough to check a request and plan a run without importing the benchmark's code."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contracts.design import Design, DesignFile
from ..contracts.errors import invalid, unknown
from ..contracts.storage import StorageFormat
from ..contracts.workload import Folder
from ..platforms.engine import Engine
from ..storage.names import plugins
from ..storage.names.workload_names import WORKLOADS, find_name

if TYPE_CHECKING:  # a worker imports this module with a benchmark's dataframe code, and may have no pydantic
    from ..contracts.evidence import VariantInfo, VerifiedData, WorkloadInfo

LISTED_SCALES = (1, 10, 30, 100, 300, 1000, 3000, 10000)
READ_FOLDER = "benchgate.workloads.folder:read_folder"  # named like a plugin, since it builds on this module


class Kit(ABC):
    """Files that a benchmark needs from its publisher, and that the user adds."""

    @abstractmethod
    def source(self) -> str:
        """Check the kit that was added, and say where it came from. Raises a PlatformError if there is none."""

    @abstractmethod
    def add(self, path: Path | None, announce: Callable[[str], None]) -> str:
        """Add the kit at `path`, or without one announce a download and fetch it. Returns where it came from."""


@dataclass(frozen=True)
class Target:
    """Where a workload's tables go."""

    engine: type[Engine]
    platform: str = ""  # its name, if it may be a registered one
    storage: StorageFormat = "native"
    layers: Sequence[DesignFile] = ()  # in the engine's SQL, on top of the workload's own design
    is_timed: bool = True  # an auditor is not refused a design that it has no use for


@dataclass(frozen=True)
class Change:
    """To a workload. The paths are in no request, so only a caller on this machine can give them."""

    variant: str | None = None
    rewrites: Sequence[tuple[str, Path]] = ()  # each query's name, and the file of its new text
    design: Path | None = None

    def __bool__(self) -> bool:
        return bool(self.variant or self.rewrites or self.design)


@dataclass(frozen=True)
class Outline:
    name: str
    title: str
    summary: str
    method: str  # how a run goes, in a paragraph
    implementation: str  # its Benchmark, as `module:Class`
    queries: tuple[str, ...]
    phases: tuple[str, ...]
    metrics: Mapping[str, str]  # key in the result -> the specification's name; the headline comes first
    disclaimer: str
    parquet_bytes: int  # of the base data, for each unit of scale
    check_scale: Callable[[float], None] = lambda scale: None  # raises a ClientError for a scale that it cannot make
    # Given the scale, the streams asked for and the iterations, returns the number of streams to run.
    check_streams: Callable[[float, int | None, int], int] = lambda scale, streams, iterations: 0
    uncompressed_up_to: float = 0  # up to this scale files are uncompressed: quicker to check, and twice the size
    time_limit: float = 600  # seconds for a query, up to scale 10
    kit: str | None = None  # the Kit that its queries need, as `module:Class`
    scores_load: bool = False  # the load's time counts in a run of all phases, so no database may be reused
    largest_table_rows: int = 0  # for each unit of scale, if it is known
    refreshes: bool = False  # its tests change the tables, and its metrics count those changes
    needs_sql: bool = False  # its queries have no dataframe form
    traits: tuple[str, ...] = ()  # what its queries demand of an engine; see Engine.trait_settings
    scales: tuple[int, ...] = LISTED_SCALES  # those at which a run can be qualified
    features: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of SQL -> the queries that need it
    parameter_names: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each query's, for reports
    scaled: bool = True  # false if its files decide its size
    has_generator: bool = True  # false if its data is copied from files on this machine, with no generator to test
    in_key_order: bool = True  # each table's rows ascend by its key, so that their order is no part of the data
    qualifies_beside_auditor: bool = False  # the engine and the auditor then need their memory at once
    dialect: str = ""  # of a user's SQL, whose meaning the engine of that dialect decides
    fixed_queries: tuple[str, ...] = ()  # those that make a run a trial, because their parameters cannot vary
    weights: Mapping[str, float] = field(default_factory=dict)  # how often each query runs, if the user says
    variant: "VariantInfo | None" = None  # see `with_change`
    design_layers: tuple[DesignFile, ...] = ()  # the variant's, on top of the workload's own design

    def variants(self) -> list[str]:
        return []

    def with_change(self, change: Change, target: Target) -> "Outline":
        """The same workload, with the same identity, as the target runs it with the change."""
        message = f"{self.title} is a standard benchmark, whose queries and design cannot be changed."
        raise invalid("variant", message, "Name a workload of your own. `benchgate workload example DIR` writes one.")

    def check_queries(self, queries: Sequence[str]) -> None:
        """Raise a ClientError if these cannot be checked, whatever the platform."""

    def declarations(self) -> str:
        """For the key of a cached answer: a digest of all that gives the source engine its types and collations."""
        return ""

    def check_design(self, target: Target) -> None:
        """Raise what `design_on` would, as far as that is known before any data is read."""

    def design_on(self, target: Target) -> Design:
        """How the engine must create and lay out the tables. Raises a ClientError for a design that may not run."""
        return Design()

    def rewritten(self, engine: type[Engine], queries: Sequence[str]) -> list[str]:
        """Those of the queries in whose place another text of the user's runs on this engine."""
        return []

    def record(self, data: "VerifiedData | None") -> "WorkloadInfo | None":
        """What a result must hold of a workload that the machine which verifies it may not have."""
        return None

    def unsupported_on(self, engine: type[Engine]) -> Mapping[str, str]:
        """The queries that an engine cannot run, each with the reason."""
        lacks_sql = self.needs_sql and not engine.speaks_sql
        return dict.fromkeys(self.queries, "The queries exist only as SQL.") if lacks_sql else {}

    def settings_on(self, engine: type[Engine]) -> dict[str, str]:
        """The settings that an engine gets for this benchmark, unless the request sets them."""
        needed = (setting for trait in self.traits for setting in engine.trait_settings.get(trait, {}).items())
        return {name: value for name, value in needed if name in engine.options}

    def query_id(self, name: str) -> str:
        """`6`, `q6` and `Q06` are all Q6. Other ids match whatever their case."""
        if (wanted := self._known_id(name)) is None:
            error = unknown("query", name, self.queries)
            error.message = f"{self.title} has no query {name[:80]!r}."
            raise error
        return wanted

    def chosen_queries(self, queries: Sequence[str], skip: Sequence[str] = ()) -> tuple[str, ...]:
        """In the benchmark's order. Each name is an id or a range, such as 1-5. Without any, all are chosen."""
        wanted, skipped = ({query for name in names for query in self._range(name)} for names in (queries, skip))
        chosen = tuple(query for query in self.queries if query in (wanted or {query}) - skipped)
        if skipped and not chosen:
            raise invalid("skip", "Every chosen query is also skipped.", "Skip fewer, or choose others.")
        return chosen

    def _range(self, name: str) -> Sequence[str]:
        """An id may have dashes of its own, so it is tried first, and then each dash in turn."""
        splits = [(name[:at], name[at + 1 :]) for at in range(1, len(name) - 1) if name[at] == "-"]
        splits = [each for each in splits if any(map(self._known_id, each))]
        splits.sort(key=lambda ends: not all(map(self._known_id, ends)))
        if self._known_id(name) or not splits:
            return [self.query_id(name)]
        first, last = (self.queries.index(self.query_id(end)) for end in splits[0])
        if first > last:
            raise invalid("queries", f"The range {name} runs backwards.", f"Write {'-'.join(reversed(splits[0]))}.")
        return self.queries[first : last + 1]

    def _known_id(self, name: str) -> str | None:
        return find_query(name, self.queries)

    def load(self) -> Any:
        """Its Benchmark. That class imports this one, and so cannot be named here."""
        return pkgutil.resolve_name(self.implementation)(self)

    def load_kit(self) -> Kit | None:
        return pkgutil.resolve_name(self.kit)() if self.kit else None


def find_query(name: str, among: Iterable[str]) -> str | None:
    ids, name = {query.lower(): query for query in among}, name.strip().lower()
    return ids.get(name) or ids.get(f"q{name.removeprefix('q').lstrip('0')}")


def find_outline(name: str) -> Outline:
    """Of an installed benchmark, a registered workload, or a `Folder`."""
    if isinstance(name, Folder):
        return pkgutil.resolve_name(READ_FOLDER)(Path(name))
    if (name := find_name(name)) in plugins.names("benchmark"):
        return plugins.load("benchmark", name)
    return pkgutil.resolve_name(READ_FOLDER)(Path(WORKLOADS.read(name)), name)
