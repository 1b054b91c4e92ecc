"""Tell this copy of benchgate from an upgraded or edited one."""

import hashlib
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

METHOD_FOLDERS = (
    *("contracts", "flows", "gates", "machine", "platforms", "reference"),
    *("results", "runtime", "sql", "storage", "tasks", "workloads"),
)


@cache
def benchgate_build() -> str:
    """The version, and a digest of the code that makes and judges a run."""
    return f"{version('benchgate')} ({source_digest(*METHOD_FOLDERS)})"


@cache
def source_digest(*folders: str) -> str:
    """Of benchgate's own code in these folders."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for folder in folders:
        for file in sorted(each for each in (package / folder).rglob("*") if each.suffix in (".py", ".sql")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def releases(*packages: str) -> dict[str, str]:
    """Of those that are installed."""
    found = {}
    for package in packages:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
