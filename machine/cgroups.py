"""Read the limits that a container, systemd or Slurm sets through control groups, of version 1 or 2."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for this process's group and each above it, where a limit is set."""
    groups = {ROOT, ROOT / controller}
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in MEMBERSHIP.read_text().splitlines()):
            if not controllers or controller in controllers.split(","):
                own, mount = Path(path.lstrip("/")), ROOT / controller if controllers else ROOT
                groups |= {mount / group for group in (own, *own.parents)}
    for group in groups:
        with suppress(OSError, ValueError):  # no limit is written as max
            numbers = [int(word) for file in files for word in (group / file).read_text().split()]
            if min(numbers) > 0:
                yield numbers
