"""How much disk and memory a run needs, from factors measured by benchmarks/memory.py."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ...contracts.errors import PlatformError
from ...contracts.evidence import System
from ...machine.memory import memory_bytes
from ...platforms.engine import Engine, size_in_bytes
from ...reference.outline import Outline
from ...storage.caches import DATA
from ...storage.files import size_on_disk

# The flow, the generator and the Prefect server, at any scale: while they make and verify data, and after that.
HARNESS_MEMORY_BYTES, WAITING_HARNESS_BYTES = 1_100_000_000, 600_000_000
UNCOMPRESSED_FACTOR = 1.7
IN_PLACE_MEMORY_FACTOR = 1.5  # for an engine that would otherwise hold the tables in memory
IN_PLACE_DISK_FACTOR = 2.0  # at most a table format's copy, and another that the refreshes change
SCALE_IN_TRANSIT = 10  # the parts that lie here at once, on their way to an object store
SPILL_FACTOR = 0.25  # of the memory that an engine lacks: much of it would only have cached tables


@dataclass(frozen=True)
class LocalEngine:
    """An engine on this machine. `size` is always that of the data as compressed Parquet."""

    kind: type[Engine]
    settings: Mapping[str, str] = field(default_factory=dict)
    in_place: bool = False
    clients: int = 1
    on_objects: bool = False  # the data is in an object store

    def memory(self, size: float) -> float:
        return self.kind.memory_overhead + min(self._unlimited(size), self._limit)

    def disk(self, size: float) -> float:
        tables = size * (IN_PLACE_DISK_FACTOR if self.in_place else self.kind.disk_factor)
        if self.on_objects and not self.kind.reads_object_store:
            tables += size  # its download
        elif self.on_objects and self.in_place:
            tables = 0
        return tables + SPILL_FACTOR * max(0, self._unlimited(size) - self._limit)

    def _unlimited(self, size: float) -> float:
        return size * (IN_PLACE_MEMORY_FACTOR if self.in_place and self.kind.in_memory else self.kind.memory_factor)

    @property
    def _limit(self) -> float:
        if not self.kind.spills:
            return float("inf")
        if "memory_limit" in self.settings:
            return size_in_bytes(self.settings["memory_limit"]) * (self.clients if self.kind.limits_each_query else 1)
        return memory_bytes() * self.kind.memory_share if self.kind.memory_share else float("inf")


@dataclass(frozen=True)
class Needs:
    disk_bytes: int
    memory_bytes: int
    to_save_memory: str = ""  # a sentence of advice

    def shortage(self, system: System) -> str | None:
        for what, needed, there in (
            ("free disk", self.disk_bytes, system.free_disk_bytes),
            ("memory", self.memory_bytes, system.memory_bytes),
        ):
            if needed > there:
                return f"about {needed / 1e9:,.1f} GB of {what}, and this machine has {there / 1e9:,.1f} GB"
        return None


def needs(
    outline: Outline,
    scale: float,
    engine: LocalEngine | None = None,
    auditor: LocalEngine | None = None,
    *,
    data_is_here: bool = True,
) -> Needs:
    """Either may be on a server, or have no part in the run."""
    size, small = outline.parquet_bytes * scale, outline.parquet_bytes * (scale > 1)  # the second is for qualification
    disk = _still_to_make(outline, scale) if data_is_here else _files(outline, min(scale, SCALE_IN_TRANSIT))
    tested = audit = 0
    if engine:
        disk += engine.disk(size) + (small and _files(outline, 1) + engine.disk(small))
        tested = engine.memory(size) + (small and engine.memory(small))
    if auditor:
        disk, audit = disk + auditor.disk(size), auditor.memory(size)
    # The engine has closed before the audit. But without reference answers, it qualifies beside the auditor.
    engines = tested + audit if outline.qualifies_beside_auditor else max(tested, audit)
    memory = max(HARNESS_MEMORY_BYTES, WAITING_HARNESS_BYTES + engines)
    advice = _about_audit(auditor) if auditor and audit > tested else _about_engine(engine) if engine else ""
    return Needs(int(disk), int(memory), advice)


def needs_at_once(each: Sequence[Needs]) -> Needs:
    """Engines that take turns are all loaded at once, beside one harness."""
    memory = WAITING_HARNESS_BYTES + sum(own.memory_bytes - WAITING_HARNESS_BYTES for own in each)
    return Needs(sum(own.disk_bytes for own in each), memory)


def check_fit_at_once(each: Sequence[Needs], system: System) -> None:
    if shortage := needs_at_once(each).shortage(system):
        raise PlatformError(
            "INSUFFICIENT_RESOURCES",
            f"Loaded at once, the two engines need {shortage}.",
            "Engines that take turns both hold the data all the time.",
            "Use a smaller scale or a larger machine. `benchgate compare --platforms A B` runs one at a time.",
        )


def largest_scale(outline: Outline, system: System, needs_at: Callable[[float], Needs]) -> float | None:
    """The largest of the usual scales that fits."""
    return max((scale for scale in (0.01, 0.1, *outline.scales) if not needs_at(scale).shortage(system)), default=None)


def check_fits(
    outline: Outline, scale: float, system: System, needs_at: Callable[[float], Needs] | None = None
) -> None:
    """Without `needs_at`, only data is made."""
    needs_at = needs_at or (lambda each: needs(outline, each))
    if shortage := (needed := needs_at(scale)).shortage(system):
        largest = largest_scale(outline, system, needs_at) if outline.scaled else None
        work = f"{outline.title} at scale {scale:g}" if outline.scaled else outline.title
        smaller = f"scale {largest:g}, the largest that fits, or " if largest else ""
        lacks_disk = needed.disk_bytes > system.free_disk_bytes
        advice = (
            "`benchgate data clean` frees the disk that cached data takes." if lacks_disk else needed.to_save_memory
        )
        raise PlatformError(
            "INSUFFICIENT_RESOURCES",
            f"{work} needs {shortage}.",
            f"The {'scale' if outline.scaled else 'data'} is too large for this machine.",
            f"Use {smaller}a larger machine. {advice}".strip(),
            largest_scale=largest,
        )


def _still_to_make(outline: Outline, scale: float) -> float:
    """A run that was cut short leaves its finished parts in a draft."""
    if (folder := DATA.folder(outline.name, scale)).exists():
        return 0
    return max(0, _files(outline, scale) - size_on_disk(folder.with_name(f"{folder.name}.draft")))


def _files(outline: Outline, scale: float) -> float:
    return outline.parquet_bytes * scale * (UNCOMPRESSED_FACTOR if scale <= outline.uncompressed_up_to else 1)


def _about_engine(engine: LocalEngine) -> str:
    if not engine.kind.spills:
        return f"{engine.kind.title} cannot spill to disk, so a memory limit would not help."
    if "memory_limit" not in engine.kind.options:
        return ""
    return f"Or have {engine.kind.title} spill to disk: --set memory_limit={max(256, memory_bytes() // 2**20 // 3)}MB"


def _about_audit(auditor: LocalEngine) -> str:
    why = "takes most of that" if auditor.kind.spills else "cannot spill to disk"
    return f"The auditor, {auditor.kind.title}, {why}: name another, or a server, with --auditor."
