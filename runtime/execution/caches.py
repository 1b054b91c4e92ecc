"""Loaded databases, cached for later runs on the same engine build, adapter and settings."""

import glob
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ...contracts.design import Built
from ...contracts.evidence import PlatformInfo, VerifiedData
from ...machine.installation import releases
from ...machine.processes import run_child
from ...storage.caches import CHECKPOINTS, DATABASES
from ...storage.digests import sha256_once
from ...storage.files import sha256, sha256_of_each, sha256_of_values, size_on_disk
from ...storage.ownership import MARKER
from ...storage.signed_cache import SignedCache
from ...storage.signed_json import private_digest, read_signed, write_signed
from ..context import RunContext

NOT_THE_ENGINES = (DATABASES.note, MARKER)
FOUND_BY_THE_LOAD = {"design", "design_left_out", "design_beyond_keys"}  # of a platform


class Copied(NamedTuple):
    seconds: float  # of the original load
    built: list[Built]
    digests: dict[str, str] | None  # of its files. None if they are not those that the load left


def cached_database(run: RunContext, platform: PlatformInfo, data: VerifiedData) -> Path | None:
    """Where this run's database is cached or will be. None if it must be loaded afresh each time.

    That of an engine which is only `restartable` is kept in the run's checkpoint, for no run but one that resumes it.
    """
    plan, checkpoint = run.plan, run.job.checkpoint
    for_resuming = checkpoint and plan.engine.restartable and plan.engine.movable and "power" in plan.phases
    is_scored = plan.outline.scores_load and plan.phases == plan.outline.phases
    if is_scored or not (plan.engine.reusable or for_resuming) or plan.request.connection or platform.local_build:
        return None
    if plan.request.storage != "native":
        return None
    # A variant's design and settings are among the inputs. Its rewrites do not change the database.
    any_adapter = platform.model_copy(update={"adapter": "", "variant": None})
    key = sha256_of_values(*engine_inputs(run, any_adapter), data.contents)[:20]
    name = f"{plan.request.platform}-{key}-{platform.adapter}"
    if checkpoint and not plan.engine.reusable:
        return checkpoint.databases / name
    return DATABASES.folder(plan.outline.name, data.scale_factor, name)


def can_reuse(run: RunContext, cached: Path) -> bool:
    """A reboot may have cut the copy short, so a resumed run checks it before any engine opens it."""
    if cached.exists() and run.job.plan.flow == "resume":
        run.progress("hashing the kept database")
        if _manifest(cached).get("files") != _digests(cached, sha256_once):
            discard_database(cached)
    return (cached / DATABASES.note).exists()


def has_room_for_copy(run: RunContext) -> bool:
    """A plan counts the copy of a `reusable` database. Any other must leave as much again for the tests."""
    return run.plan.engine.reusable or shutil.disk_usage(run.folder()).free > 2 * size_on_disk(run.folder())


def save_database(folder: Path, cached: Path, seconds: float, built: list[Built]) -> Copied:
    """It replaces the one that an earlier form of the adapter loaded."""
    cache = _cache_of(cached)
    for earlier in list(cached.parent.glob(f"{glob.escape(cached.name.rpartition('-')[0])}-*")):
        cache.remove(earlier)

    def fill(draft: Path) -> None:
        load = {"seconds": seconds, "built": list(map(asdict, built))}
        write_signed(draft / DATABASES.note, {**load, "files": _copy_and_hash(folder, draft, sha256)})

    return Copied(seconds, built, _manifest(cache.build(cached, fill))["files"])


def discard_database(cached: Path) -> None:
    _cache_of(cached).remove(cached)


def restore_database(cached: Path, folder: Path) -> Copied:
    shutil.rmtree(folder)
    digests, manifest = _copy_and_hash(cached, folder, sha256_once), _manifest(cached)
    for name in NOT_THE_ENGINES:
        (folder / name).unlink(missing_ok=True)
    built = [Built(**each) for each in manifest.get("built", ())]
    return Copied(manifest.get("seconds", 0.0), built, digests if manifest.get("files") == digests else None)


def engine_inputs(run: RunContext, platform: PlatformInfo) -> list[object]:
    """For a cache's key: the engine's build, adapter, settings, registration and design, and the tables."""
    plan = run.plan
    given = [plan.request.settings, plan.settings, private_digest(plan.registration), releases("pyarrow", "sqlglot")]
    return [platform.model_dump(exclude=FOUND_BY_THE_LOAD), given, plan.benchmark.tables, plan.design.layouts]


def _cache_of(cached: Path) -> SignedCache:
    return CHECKPOINTS if cached.parent.name == "databases" else DATABASES


def _manifest(cached: Path) -> dict[str, Any]:
    return read_signed(cached / DATABASES.note) or {}


def _copy_and_hash(source: Path, target: Path, hashing: Callable[[Path], str]) -> dict[str, str]:
    with ThreadPoolExecutor(1) as beside:
        digests = beside.submit(_digests, source, hashing)
        _copy(source, target)
        return digests.result()


def _copy(source: Path, target: Path) -> None:
    """With owners and links, which a server's folder needs and `shutil` loses."""
    failed, said = run_child(["env", "LC_ALL=C", "cp", "-pRP", f"{source}{os.sep}.", target])
    if failed:
        raise OSError(f"Cannot copy {source}: {said.strip()[-300:]}")


def _digests(folder: Path, hashing: Callable[[Path], str]) -> dict[str, str]:
    found = (file for file in folder.rglob("*") if file.name not in NOT_THE_ENGINES)
    files = (file for file in found if file.is_file() and not file.is_symlink())
    return {str(file.relative_to(folder)): digest for file, digest in sha256_of_each(files, hashing).items()}
