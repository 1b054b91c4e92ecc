"""Drop files from the operating system's page cache, which needs no root."""

import os
import resource
import tempfile
from pathlib import Path

PROBE_BYTES = 2**16


def evict(folder: Path) -> None:
    """No process may have the files mapped or be writing to them."""
    for path in filter(Path.is_file, (folder, *folder.rglob("*"))):
        with path.open("rb") as file:
            _drop(file.fileno())


def can_evict(folder: Path) -> bool:
    """Whether a dropped file is then read from a device. It is not on tmpfs, for one, or on macOS."""
    if not hasattr(os, "posix_fadvise"):
        return False
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        probe.write(os.urandom(PROBE_BYTES))
        _drop(probe.fileno())
        before = _blocks_read()
        os.pread(probe.fileno(), PROBE_BYTES, 0)
        return _blocks_read() > before


def _drop(descriptor: int) -> None:
    os.fsync(descriptor)  # the system keeps pages that it has not written out
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def _blocks_read() -> int:
    return resource.getrusage(resource.RUSAGE_THREAD).ru_inblock
