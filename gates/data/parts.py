"""The work on one part of the data, as functions of values that can be pickled, so that it can be done elsewhere."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ...contracts.progress import Report
from ...machine.hardware import cores
from ...reference.benchmark import DataSource
from ...storage.files import sha256_of_each
from .pinned_files import Inspection, pinned_files
from .places import Destination, FolderPlace, Place, table_of

Outcome = TypeVar("Outcome")

_generator_turn = threading.Lock()  # one generator already keeps every core busy


@dataclass(frozen=True)
class Site:
    """What the process that does the work supplies itself."""

    source: DataSource
    scratch: Path  # an empty folder, deleted afterwards
    advance: Callable[[int], None]  # is told of rows that were read, and raises if the work is no longer wanted


@dataclass(frozen=True)
class PartFile:
    name: str
    sha256: str
    inspection: Inspection | None


def generate_part(site: Site, place: Destination | None, scale: float, part: int, inspect: bool) -> list[PartFile]:
    """Without a place, the files are thrown away."""
    with _generator_turn:
        site.advance(0)
        site.source.generate(scale, part, site.scratch)
    made = FolderPlace(site.scratch)
    files = {name: made.address(name) for name in made.sizes()}
    site.advance(0)
    with ThreadPoolExecutor(cores()) as pool:
        stored = pool.map(place.put, files.values(), files) if place and not inspect else ()
        digests = sha256_of_each(files.values())  # while the disk works
        inspections = {name: inspect_part(site, made, scale, name, digests[files[name]]) for name in files if inspect}
        if place and inspect:  # a bad file is never sent away
            site.advance(0)
            stored = pool.map(place.put, files.values(), files)
        list(stored)
    return [PartFile(name, digests[file], inspections.get(name)) for name, file in files.items()]


def inspect_part(site: Site, place: Place, scale: float, name: str, digest: str) -> Inspection:
    from .inspection import check_pinned_file, inspect_file

    table = next(table for table in site.source.tables if table.name == table_of(name))
    file, pinned = place.fetch(name, site.scratch), pinned_files(site.source, scale).get(digest)
    if pinned and pinned["table"] == table.name:
        check_pinned_file(site.source, scale, table, file, pinned["profile"]["rows"])
        return pinned
    return inspect_file(site.source, scale, table, file, site.advance)


def hash_part(site: Site, place: Place, name: str) -> str:
    return place.sha256(name)


class Workers:
    """Those who do the work: here, the threads of this process."""

    remote = False

    def engaged(self, report: Report) -> AbstractContextManager[None]:
        """`run` is called only within this block, and no work goes on after it."""
        return nullcontext()

    def parts_at_once(self) -> int:
        return max(2, cores() // 4)  # each spreads over more cores by itself, and each costs memory

    def hashes_at_once(self) -> int:
        return cores()

    def run(self, work: Callable[..., Outcome], site: Site, place: Place | None, *values: object) -> Outcome:
        """Call one of the functions above, with a scratch folder of its own inside the site's."""
        site.scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=site.scratch, ignore_cleanup_errors=True) as own:
            return work(Site(site.source, Path(own), site.advance), place, *values)
