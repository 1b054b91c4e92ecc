"""How much memory and how many cores this process may use. Only the standard library, since the worker asks too."""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")  # of version 1 or 2


def memory_bytes() -> int:
    """The least of the machine's memory, the control group's limit and Slurm's allocation."""
    allowed = [limit for file in ("memory.max", "memory.limit_in_bytes") for [limit] in _limits("memory", file)]
    megabytes = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")
    return min(filter(None, [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *allowed, megabytes * 2**20]))


def cores() -> int:
    """The least of the affinity mask, the control group's quota, rounded up, and Slurm's allocation."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("cpu", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    allocated = _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE")
    return min(filter(None, [usable, *(ceil(quota / period) for quota, period in quotas), allocated]))


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control group and each above it, where a limit is set."""
    groups = {CGROUPS, CGROUPS / controller}
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in MEMBERSHIP.read_text().splitlines()):
            if not controllers or controller in controllers.split(","):
                own, mount = Path(path.lstrip("/")), CGROUPS / controller if controllers else CGROUPS
                groups |= {mount / group for group in (own, *own.parents)}
    for group in groups:
        with suppress(OSError, ValueError):  # no limit is written as max
            numbers = [int(word) for file in files for word in (group / file).read_text().split()]
            if min(numbers) > 0:
                yield numbers
