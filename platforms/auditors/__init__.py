"""The auditors that check answers. They read the verified files in place and are never timed.

A refresh leaves the files alone: deleted keys are filtered out of each scan, and inserted rows are kept apart.
"""

import pkgutil
import re
from importlib.util import find_spec

from ...machine.installation import releases
from ..engine import Engine
from .duckdb import DuckDBAuditor
from .polars import PolarsAuditor
from .views import ClickHouseAuditor, DataFusionAuditor

# By the name of the underlying engine, in the order in which they are asked.
AUDITORS = {
    str(auditor.underlying): f"{__name__}:{auditor.__name__}"
    for auditor in (DuckDBAuditor, PolarsAuditor, DataFusionAuditor, ClickHouseAuditor)
}
PACKAGES = {"duckdb": "duckdb", "polars": "polars", "datafusion": "datafusion", "clickhouse": "chdb"}
POLARS_MOST_ROWS = 2**31  # half of what its 32-bit row index can count, since a join may give more rows than it reads


def auditors_of(engine: type[Engine]) -> tuple[str, ...]:
    """The installed auditors that are independent of this one, starting with the one that it prefers."""
    names = (name for name in installed() if name not in underlying_engines(engine))
    return tuple(sorted(names, key=lambda name: name != engine.auditor))


def auditor_class(name: str) -> type[Engine]:
    return pkgutil.resolve_name(AUDITORS[name])


def can_count(engine: type[Engine], rows: float) -> bool:
    """Whether it can work on a table of so many rows."""
    is_limited = "polars" in underlying_engines(engine) and not find_spec("_polars_runtime_64")
    return rows <= POLARS_MOST_ROWS or not is_limited


def installed() -> dict[str, str]:
    """Each auditor that can run here, with the release of its package."""
    return {name: release for name, package in PACKAGES.items() for release in releases(package).values()}


def underlying_engines(engine: type[Engine]) -> set[str]:
    """All that the class and its bases declare. One that declares none counts as each auditor that it names."""
    found = set()
    for attributes in map(vars, engine.__mro__):
        if declared := attributes.get("underlying"):
            found.add(declared.lower())
            continue
        named = [attributes.get("title"), *attributes.get("packages", ()), *attributes.get("requirements", ())]
        words = set(re.findall(r"[a-z]+", " ".join(filter(None, named)).lower()))
        found |= {name for name, package in PACKAGES.items() if words & {name, package}}
    return found
