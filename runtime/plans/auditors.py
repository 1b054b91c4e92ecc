"""Which engines check a run's answers, and how much memory they get."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...contracts.contests import platform_spec
from ...contracts.errors import ClientError, PlatformError, install_command, invalid
from ...contracts.evidence import VerifiedData
from ...contracts.request import RunRequest, split_platform
from ...machine.memory import memory_bytes
from ...platforms.auditors import AUDITORS, POLARS_MOST_ROWS, auditor_class, auditors_of, can_count, underlying_engines
from ...platforms.engine import SOURCE_ENGINES, Engine, size_in_bytes
from ...reference.outline import Outline
from ...storage.names import plugins
from ...storage.names.registered_platforms import Registration
from .. import connections
from ..request_parsing import parse
from .platform_choices import (
    check_available,
    check_platform_choices,
    default_settings,
    find_engine,
    unsupported_queries,
    with_registered_source,
)

BUDGET_SHARE, LEAST_BUDGET_BYTES = 0.25, 512 * 2**20


@dataclass(frozen=True)
class Auditor:
    name: str  # as results have it
    target: str  # its class, as a worker takes it
    engine: type[Engine]
    settings: Mapping[str, str] = field(default_factory=dict)
    # Of a platform, which holds the tables as it would under test. None for a built-in auditor.
    source: RunRequest | None = None
    registration: Registration | None = None

    @property
    def connection(self) -> str | None:
        return self.source and self.source.connection

    def url(self) -> str | None:
        return self.source and self.connection and connections.url_for(self.connection, self.source.platform)

    @property
    def described(self) -> str:
        if self.connection:
            return f"{self.name}, on its server"
        if not self.engine.spills:
            return f"{self.name}, which cannot spill to disk"
        limit = self.settings.get("memory_limit")
        return (
            f"{self.name}, which spills beyond {f'{size_in_bytes(limit) / 1e9:.1f} GB' if limit else 'its own limit'}"
        )

    def reaches(self, data: VerifiedData) -> bool:
        """Whether this platform can read the verified files where they lie."""
        is_near = (
            self.engine.reads_object_store if data.store else not self.connection or self.engine.server_shares_home
        )
        return is_near and "parquet" in self.engine.reads_in_place

    def within(self, budget: int) -> "Auditor":
        return replace(self, settings={"memory_limit": f"{budget // 2**20}mb", **self.settings})

    def check_runnable(self) -> None:
        check_available(self.source or RunRequest(), self.engine, self.registration)


def audit_budget(request: RunRequest, settings: Mapping[str, str]) -> int:
    """A share of this machine's memory, and no more than the engine under test may take here."""
    share = int(BUDGET_SHARE * memory_bytes())
    limit = size_in_bytes(settings["memory_limit"]) if "memory_limit" in settings and not request.connection else share
    return max(LEAST_BUDGET_BYTES, min(share, limit))


def choose(named: Auditor | None, names: Sequence[str], rows: float, budget: int) -> tuple[Auditor, ...]:
    """The named auditor alone, or else those of the built-in ones that can cope with the largest table's rows."""
    chosen = [named] if named else [Auditor(name, AUDITORS[name], auditor_class(name)) for name in names]
    if len(able := [each for each in chosen if can_count(each.engine, rows)]) < len(chosen):
        able.sort(key=lambda each: not each.engine.spills)
    # A limit would only make a first choice that cannot spill fail, so the plan counts all that it needs.
    return tuple(
        each if each.source or (each is able[0] and not each.engine.spills) else each.within(budget) for each in able
    )


def too_many_rows(rows: float) -> PlatformError:
    return PlatformError(
        "AUDITOR_CANNOT_COPE",
        f"The largest table has about {rows:,.0f} rows, and Polars is not asked above {POLARS_MOST_ROWS:,}.",
        "Its row index has 32 bits, and no other auditor is installed or named.",
        f"Name a cluster with --auditor trino:connection=NAME, or run: {install_command('polars[rt64]')}",
    )


def find_auditor(text: str, outline: Outline, queries: Sequence[str] = ()) -> Auditor:
    """From `NAME[@VERSION][:KEY=VALUE,...]`. Refuses one that cannot run the queries."""
    if extra := sorted(split_platform(text)[1].keys() - {"platform_version", "connection", "settings"}):
        raise invalid("auditor", f"An auditor has no {extra[0]} of its own.", "Leave it out of --auditor.")
    request = parse(RunRequest, {"platform": text})
    if registration := plugins.registration(request.platform):
        request = with_registered_source(request, registration)
    base, name = registration.base if registration else request.platform, platform_spec(request)
    # The source engine needs the tables as they were declared. DuckDB's are those of the typed files.
    needs_tables = base == SOURCE_ENGINES.get(outline.dialect) != "duckdb"
    if base in AUDITORS and not (registration or request.connection or request.platform_version or needs_tables):
        auditor = Auditor(name, AUDITORS[base], auditor_class(base), request.settings)
    else:
        engine = find_engine(request.platform)
        defaults = default_settings(request, outline, engine)
        settings = defaults | (registration.settings if registration else {}) | request.settings
        auditor = Auditor(name, plugins.target(base, registration), engine, settings, request, registration)
    check_platform_choices(request, auditor.engine)
    if not auditor.engine.speaks_sql:
        raise invalid("auditor", f"{name} runs no SQL, so it cannot be the auditor.", "Name another platform.")
    known = unsupported_queries(request, outline, auditor.engine)
    if unsupported := [query for query in queries if query in known]:
        message = f"The auditor {name} cannot run {', '.join(unsupported)}. {known[unsupported[0]]}"
        raise invalid("auditor", message, f"Name another auditor, or add --skip {','.join(unsupported)}")
    return auditor


def with_own_tables(name: str) -> Auditor:
    """An installed platform, for very small tables. The built-in auditor of the same name would only read files."""
    engine = find_engine(name)
    return Auditor(name, plugins.target(name, None), engine, {"threads": "1"} if name == "duckdb" else {})


def is_source_engine(engine: type[Engine], told: str | None, outline: Outline) -> bool:
    """`told` is what the running engine says that it is."""
    source = SOURCE_ENGINES.get(outline.dialect)
    return engine.reads_as_written(outline.dialect) and source in _underneath(engine, told)


def installed_source_engine(outline: Outline) -> Auditor:
    """Raises a PlatformError that says what to install."""
    if not (name := SOURCE_ENGINES.get(outline.dialect)):
        message = f"benchgate has no engine for the dialect {outline.dialect}, which would say what the queries mean."
        raise PlatformError("PLATFORM_NOT_INSTALLED", message, "No platform speaks it.", "")
    try:
        (source := find_auditor(name, outline)).check_runnable()
    except PlatformError as error:
        error.message = f"The source engine, which says what the queries mean, is not at hand. {error.message}"
        raise
    return source


def check_independent(auditor: Auditor, platform: str, engine: type[Engine], *live: str | None) -> None:
    """`live` are the engines underneath the two, if the running engines have told."""
    theirs, ours = (
        _underneath(kind, told) for kind, told in zip((auditor.engine, engine), live or (None, None), strict=True)
    )
    if shared := theirs & ours:
        others = [name for name in auditors_of(engine) if name not in ours]
        raise ClientError(
            "VALIDATION_AUDITOR_NOT_INDEPENDENT",
            f"{auditor.name} cannot audit {platform}: both are {min(shared)} underneath.",
            "No engine confirms its own answers, whatever its release, settings or server.",
            f"Name another engine{f', such as --auditor {others[0]}' if others else ''}, or leave --auditor out.",
            field="auditor",
        )


def _underneath(engine: type[Engine], told: str | None) -> set[str]:
    """An engine that declares nothing goes by the titles of its class and its bases."""
    titles = {vars(each)["title"].lower() for each in engine.__mro__ if "title" in vars(each)}
    return underlying_engines(engine) | {*filter(None, [told])} or titles
