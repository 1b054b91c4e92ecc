"""Generate a benchmark's data, and establish that it is the official data, or the user's own."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any, TypeVar

from ...contracts.errors import ExecutionError
from ...contracts.evidence import Generated, TableEvidence, VerifiedData
from ...contracts.progress import ProgressMeter, Report
from ...contracts.storage import Bucket
from ...contracts.tables import Table
from ...reference.benchmark import DataSource
from ...storage.caches import DATA, DATA_FILE, DATA_SCRATCH
from ...storage.digests import is_hashed
from ...storage.files import sha256_of_values
from .manifest import BucketManifest, Manifest
from .parts import Site, Workers, generate_part, hash_part, inspect_part
from .pinned_files import Inspection, pinned_files
from .places import BucketPlace, FolderPlace, Place, bucket_folder, table_of

Item = TypeVar("Item")
INSPECTION_COST = 10  # reading a file in full takes about so many times as long as hashing it


class Dataset:
    """`folder` has the manifest, and without a bucket the files too. Until it has all parts it is FOLDER.draft."""

    def __init__(
        self,
        benchmark: DataSource,
        scale: float,
        report: Report = lambda *_: None,
        bucket: Bucket | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.benchmark, self.scale, self.report, self.workers = benchmark, scale, report, workers or Workers()
        self.outline, self.folder = benchmark.outline, benchmark.cache_folder(scale)
        self.bucket = bucket and bucket_folder(bucket, self.folder)
        self.in_bucket = self.bucket and BucketManifest(self.bucket)
        if self.bucket:
            where = hashlib.sha256(f"{self.bucket.store.endpoint} {self.bucket.uri}".encode()).hexdigest()
            self.folder = self._beside(f"s3-{where[:16]}")
        self.place = self._place_of(self.folder)
        self.readers = self.workers if self.bucket else Workers()  # only this machine can read its folder

    def each(self, name: str, work: Callable[[Item], None], items: Sequence[Item], workers: Workers) -> None:
        """Do independent pieces of work. In a flow each becomes a task."""
        for item in items:
            work(item)

    def generate(self) -> Generated:
        generator, parts = self.benchmark.generator(), self.benchmark.parts(self.scale)
        cached = self._is_whole_in(self.in_bucket, generator) if self.in_bucket else any(self.folder.glob("*"))
        with self._working():
            if not cached:
                draft = DATA.claim(self._beside("draft"))
                self._generate_missing(self._manifest(draft, generator), self._place_of(draft), parts)
                draft.rename(self.folder)
        return Generated(scale_factor=self.scale, generator=generator, parts=parts, cached=cached, folder=self.folder)

    def verify(self, generated: Generated) -> VerifiedData:
        snapshots = [self.in_bucket.snapshot(table.name) for table in self.benchmark.tables] if self.in_bucket else []
        manifest, sizes = self._manifest(self.folder, generated.generator), self._sizes(self.place)
        unread = [name for name in sizes if not manifest.inspection(name, manifest.digests.get(name))]
        reading = 0 if manifest.tables else INSPECTION_COST * sum(sizes[name] for name in unread)
        meter = ProgressMeter(self.report, sum(sizes.values()) + reading)
        pinned = self.benchmark.pinned_fingerprints(self.scale)
        is_noted = not self.bucket and any(is_hashed(self.folder / name) for name in sizes)
        if_known = "unchanged since hashed" if is_noted else "hashed again"
        with self._working():
            digests = self._hash(self.place, sizes, lambda size: meter.add("hashing the files", size))
            tables = manifest.tables if digests == manifest.digests else None
            known = bool(tables) and (not pinned or pinned == {name: t["fingerprint"] for name, t in tables.items()})
            if not known or not tables:
                tables = self._inspect_or_set_aside(manifest, digests, sizes, meter)
                manifest.pass_verification(digests, tables)
        if self.in_bucket:
            self.in_bucket.seal()
        is_shipped = not known and set(digests.values()) <= pinned_files(self.benchmark, self.scale).keys()
        return VerifiedData(
            snapshots=snapshots,
            scale_factor=self.scale,
            generator=generated.generator,
            pinned=bool(pinned),
            control_scale=self.benchmark.control_scale if self.outline.has_generator and not pinned else None,
            method=if_known if known else "matched the pinned digests" if is_shipped else "read in full",
            bytes=sum(sizes.values()),
            tables={table.name: self._evidence(table, tables[table.name], sizes) for table in self.benchmark.tables},
            digests={
                table.name: sha256_of_values(table, [digests[name] for name in _of_table(table, digests)])
                for table in self.benchmark.tables
            },
        )

    def _evidence(self, table: Table, found: Mapping[str, Any], sizes: Mapping[str, int]) -> TableEvidence:
        files = [self.place.address(name) for name in _of_table(table, sizes)]
        return TableEvidence(
            rows=found["profile"]["rows"], files=files, store=self.bucket and self.bucket.store, **found
        )

    def _is_whole_in(self, bucket: BucketManifest, generator: str) -> bool:
        """The bucket's manifest replaces the local one. Objects that it does not vouch for need pinned fingerprints."""
        self.folder = DATA.vacant(self.folder)
        bucket.fetch((draft := DATA.claim(self._beside("draft"))) / DATA.note)
        is_checkable = self._manifest(draft, generator).tables or self.benchmark.pinned_fingerprints(self.scale)
        if is_whole := bool(is_checkable) and bucket.is_sealed():
            draft.rename(self.folder)
        else:
            bucket.unseal(keep_parts=True)
        return is_whole

    def _generate_missing(self, manifest: Manifest, place: Place, parts: int) -> None:
        there, label = self._sizes(place), f"scale {self.scale:g}"
        finished = {name: size for name, size in there.items() if name in manifest.digests}
        found = self._hash(place, finished, lambda _: self.report(f"{label}: checking the finished parts", None))
        manifest.keep_intact_parts(found, parts)
        for name in there.keys() - manifest.digests.keys():
            if not re.fullmatch(DATA_FILE, name):  # no generator wrote it
                place.keep_copy(name, f"{name.replace('/', '.')}.{token_hex(4)}.set-aside")
            place.remove(name)
        missing = [part for part in range(1, parts + 1) if f"{part}/{parts}" not in manifest.parts]

        def show(rows: int = 0) -> None:
            if parts == 1:
                self.report(label, None)
            else:
                done = len(manifest.parts)
                self.report(f"{label}: {done} of {parts} parts", 1 - (parts - done) / len(missing))

        site = self._site(show)
        sent_away = self.workers.remote or bool(self.bucket)  # such a part is read first, while it is at hand

        def generate(part: int) -> None:
            files = self.workers.run(generate_part, site, place, self.scale, part, sent_away)
            manifest.add_part(f"{part}/{parts}", files)
            show()
            if not sent_away and part != missing[-1]:  # read it while the next is generated
                with suppress(ExecutionError):  # `verify` reads a bad file again, and sets the data aside
                    for file in files:
                        inspection = self.workers.run(inspect_part, site, place, self.scale, file.name, file.sha256)
                        manifest.add_inspection(file.name, file.sha256, inspection)

        self.each("generate part", generate, missing, self.workers)
        if len(missing) > 1 and not self.workers.remote:
            from .inspection import release_memory

            release_memory()

    def _hash(self, place: Place, sizes: Mapping[str, int], hashed: Callable[[int], None]) -> dict[str, str]:
        def digest(name: str) -> str:
            found = self.readers.run(hash_part, self._site(hashed), place, name)
            hashed(sizes[name])
            return found

        names = _largest_first(sizes, sizes)
        with ThreadPoolExecutor(self.readers.hashes_at_once()) as pool:
            return dict(zip(names, pool.map(digest, names), strict=True))

    def _inspect_or_set_aside(
        self, manifest: Manifest, digests: Mapping[str, str], sizes: Mapping[str, int], meter: ProgressMeter
    ) -> dict[str, Any]:
        from .inspection import bad_data, changed_copy, combine

        changed = sorted({table_of(name) for name, _ in digests.items() ^ manifest.digests.items()})
        try:
            if not self.benchmark.pinned_fingerprints(self.scale):
                # With no fingerprint to compare, the files must be the very ones that a sound generator wrote.
                if changed and not self.outline.has_generator:
                    raise changed_copy(changed[0])
                if changed:
                    raise bad_data(changed[0], "its files are not those that the generator wrote here")
                if self.outline.has_generator:
                    self._reproduce_pinned_scale()
            inspections = self._inspect(manifest, digests, sizes, meter)
            self._check_keys(sizes)
            return combine(self.benchmark, self.scale, inspections)
        except ExecutionError as error:
            if error.code == "DATA_VERIFICATION_FAILED" and self.in_bucket:
                self.in_bucket.unseal(keep_parts=bool(changed))
                error.action = f"Run again, which makes the damaged objects under {self.in_bucket.folder.uri} afresh."
            elif error.code == "DATA_VERIFICATION_FAILED":
                aside = self.folder.rename(DATA.vacant(self._beside("rejected")))
                error.details["set_aside"] = str(aside)
            raise

    def _reproduce_pinned_scale(self) -> None:
        from .inspection import combine

        control = self.benchmark.control_scale
        if not self.benchmark.pinned_fingerprints(control):
            raise ValueError(f"The control scale {control:g} has no pinned fingerprints.")
        site = self._site(lambda _: self.report(f"reproducing scale {control:g}", None))
        parts = range(1, self.benchmark.parts(control) + 1)
        files = [file for part in parts for file in self.workers.run(generate_part, site, None, control, part, True)]
        combine(self.benchmark, control, [file.inspection for file in files if file.inspection])

    def _inspect(
        self, manifest: Manifest, digests: Mapping[str, str], sizes: Mapping[str, int], meter: ProgressMeter
    ) -> list[Inspection]:
        from .inspection import release_memory

        found = {name: known for name in sizes if (known := manifest.inspection(name, digests[name]))}
        unread, table_bytes = _largest_first(sizes.keys() - found.keys(), sizes), Counter[str]()
        meter.expect(INSPECTION_COST * sum(sizes[name] for name in unread))
        counts = self.benchmark.row_counts(self.scale) if unread else {}
        for name, size in sizes.items():
            table_bytes[table_of(name)] += size

        def verify(name: str) -> None:
            table, left = table_of(name), float(sizes[name])

            def advance(size: float) -> None:
                nonlocal left
                meter.add(table, INSPECTION_COST * min(size, left))
                left -= min(size, left)

            site = self._site(lambda rows: advance(rows * table_bytes[table] / max(1, counts[table])))
            found[name] = self.readers.run(inspect_part, site, self.place, self.scale, name, digests[name])
            manifest.add_inspection(name, digests[name], found[name])
            advance(left)

        self.each("verify part", verify, unread, self.readers)
        release_memory()
        return list(found.values())

    def _check_keys(self, names: Iterable[str]) -> None:
        """Those of tables whose rows are in any order."""
        if not self.outline.in_key_order and any(table.key for table in self.benchmark.tables):
            from .inspection import broken_declaration
            from .keys import broken_key

            scratch = self._scratch()
            files = {t.name: [self.place.fetch(n, scratch) for n in _of_table(t, names)] for t in self.benchmark.tables}
            if broken := broken_key(self.benchmark.tables, files, scratch):
                raise broken_declaration(*broken)

    def _manifest(self, folder: Path, generator: str) -> Manifest:
        name = self.outline.name if self.outline.has_generator else None  # workloads may share their data
        identity = {"benchmark": name, "scale": self.scale, "generator": generator}
        return Manifest(folder, identity, sha256_of_values(self.benchmark.tables), self.in_bucket)

    def _sizes(self, place: Place) -> dict[str, int]:
        tables = {table.name for table in self.benchmark.tables}
        return {name: size for name, size in place.sizes().items() if table_of(name) in tables}

    def _place_of(self, folder: Path) -> Place:
        return BucketPlace(self.bucket) if self.bucket else FolderPlace(folder)

    def _beside(self, suffix: str) -> Path:
        return DATA.usable(self.folder.with_name(f"{self.folder.name}.{suffix}"))

    def _scratch(self) -> Path:
        return DATA_SCRATCH.usable(self.folder.with_name(f"{self.folder.name}.scratch"))

    def _site(self, advance: Callable[[int], None]) -> Site:
        return Site(self.benchmark, self._scratch(), advance)

    @contextmanager
    def _working(self) -> Iterator[None]:
        scratch = DATA_SCRATCH.claim(DATA_SCRATCH.vacant(self._scratch()))  # without what a killed run left
        try:
            with self.workers.engaged(self.report):
                yield
        finally:
            DATA_SCRATCH.remove(scratch)


def part_files(folder: Path, table: Table) -> list[Path]:
    return [folder / name for name in _of_table(table, FolderPlace(folder).sizes())]


def _of_table(table: Table, names: Iterable[str]) -> list[str]:
    """In the order of their parts."""
    return sorted((name for name in names if table_of(name) == table.name), key=lambda name: (len(name), name))


def _largest_first(names: Iterable[str], sizes: Mapping[str, int]) -> list[str]:
    return sorted(names, key=lambda name: (-sizes[name], name))
