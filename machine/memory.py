"""How much memory and how many cores this process may use. Only the standard library, since the worker asks too."""

import os
from math import ceil

from .cgroups import limits


def memory_bytes() -> int:
    """The least of the machine's memory, the control group's limit and Slurm's allocation."""
    allowed = [limit for file in ("memory.max", "memory.limit_in_bytes") for [limit] in limits("memory", file)]
    megabytes = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")
    return min(filter(None, [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *allowed, megabytes * 2**20]))


def cores() -> int:
    """The least of the affinity mask, the control group's quota, rounded up, and Slurm's allocation."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*limits("cpu", "cpu.max"), *limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    allocated = _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE")
    return min(filter(None, [usable, *(ceil(quota / period) for quota, period in quotas), allocated]))


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0
