"""Where the caches are. Everything in them can be made again, though a checkpoint only by a new run.

Where a user's folder has the usual name, the cache lies beside it.
"""

import sys
from contextlib import suppress
from pathlib import Path

from .home import folder, home
from .ownership import SCRATCH, own_folders, remove, usable

CACHES = ("data", "tables", "refresh", "databases", "qualifications", "answers", "environments", "checkpoints", "work")


def data_folder(benchmark: str, scale: float) -> Path:
    return usable(home() / "data" / benchmark / f"sf{scale:g}")


def table_folder(benchmark: str, scale: float, format: str) -> Path:
    return usable(home() / "tables" / benchmark / f"sf{scale:g}" / format)


def refresh_folder(benchmark: str, scale: float) -> Path:
    return usable(home() / "refresh" / benchmark / f"sf{scale:g}")


def database_folder(benchmark: str, scale: float, key: str) -> Path:
    return usable(home() / "databases" / benchmark / f"sf{scale:g}" / key)


def qualification_file(benchmark: str, key: str) -> Path:
    return home() / "qualifications" / benchmark / f"{key}.json"


def answer_folder(benchmark: str, scale: float, seed: int) -> Path:
    return home() / "answers" / benchmark / f"sf{scale:g}" / str(seed)


def checkpoint_folder(first_run: str) -> Path:
    return usable(home() / "checkpoints" / first_run)


def checkpointed_runs() -> list[str]:
    return [kept.name.partition(".")[0] for kept in own_folders("checkpoints")]


def environment_folder(release: str) -> Path:
    return usable(home() / "environments" / f"{release}-{sys.implementation.cache_tag}")


def work_folder() -> Path:
    """Scratch space for the job that holds the machine lock."""
    return home() / "work" / SCRATCH


def ready_work_folder() -> Path:
    return folder("work", SCRATCH)


def clear_caches() -> int:
    """Returns the bytes freed."""
    freed = 0
    for own in (own for cache in CACHES for own in own_folders(cache)):
        freed += remove(own)
        with suppress(OSError):
            for emptied in own.parents[: len(own.relative_to(home()).parts) - 1]:
                emptied.rmdir()
    return freed


def left_in_caches() -> list[Path]:
    """After `clear_caches`: what benchgate did not make, by its topmost file or folder."""
    return sorted(path for cache in CACHES for path in home().glob(f"{cache}/*") if path != work_folder())
