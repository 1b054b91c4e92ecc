"""Hash a large file once, and again only if the system says that it may have changed."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from .caches import DIGESTS
from .files import sha256
from .signed_cache import Entry

LARGE_BYTES = 2**23  # a smaller file is hashed in a few milliseconds
TICK_SECONDS = 0.05  # longer than a step of the clock from which files get their times
# Each write moves a file's change time, which no program can set. Not so on FAT, tmpfs, FUSE or over a network.
TRUSTED_FILE_SYSTEMS = {"ext4", "xfs", "btrfs", "zfs", "f2fs", "overlay", "apfs"}


def sha256_once(path: Path) -> str:
    if not (entry := _entry(path)):
        return sha256(path)
    if noted := entry.read():
        return noted["sha256"]
    # A write within the tick of the last one leaves the change time as it is, so that tick must be over.
    time.sleep(max(0, min(TICK_SECONDS, path.stat().st_ctime + TICK_SECONDS - time.time())))
    with path.open("rb") as file, suppress(OSError):
        os.fsync(file.fileno())  # so does a write through a memory map, until its page has been written out
    digest = sha256(path)
    if _entry(path) == entry:
        with suppress(OSError):
            DIGESTS.claim(entry.file.parent)
            entry.write({"sha256": digest})
    return digest


def is_hashed(path: Path) -> bool:
    """Whether `sha256_once` would not read it."""
    return bool((entry := _entry(path)) and entry.read())


def _entry(path: Path) -> Entry | None:
    """None if it must be hashed each time. No entry outlives a boot, since a power cut changes files silently."""
    status = path.stat()
    if status.st_size < LARGE_BYTES or not _has_true_change_time(status):
        return None
    inputs = status.st_size, status.st_ctime_ns, psutil.boot_time()
    return DIGESTS.entry(DIGESTS.folder(), *inputs, name=f"{status.st_dev}-{status.st_ino}")


def _has_true_change_time(status: os.stat_result) -> bool:
    if status.st_ctime > time.time() or status.st_ctime_ns % 10**9 == 0:  # an old disk counts in whole seconds
        return False
    for mount in psutil.disk_partitions(all=True):
        with suppress(OSError):
            if mount.fstype in TRUSTED_FILE_SYSTEMS and Path(mount.mountpoint).stat().st_dev == status.st_dev:
                return True
    return False
