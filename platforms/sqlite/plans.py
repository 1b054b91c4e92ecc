"""SQLite's plan for a query. It names tables and indexes, and writes ? for each value."""

from collections.abc import Iterator

from ...contracts.workload import Query
from ..engine import Execute
from ..profile import EngineProfile, Operator


def explain(execute: Execute, query: Query) -> str:
    return "\n".join(f"{'  ' * step.depth}{step.name} {step.detail}".rstrip() for step in _steps(execute, query))


def profile(execute: Execute, query: Query) -> EngineProfile:
    for sql in query.statements:
        execute(sql)
    return EngineProfile(list(_steps(execute, query)), "SQLite gives its plan, but measures no operator.")


def _steps(execute: Execute, query: Query) -> Iterator[Operator]:
    for sql in query.statements:
        depths: dict[int, int] = {}
        for row in execute(f"explain query plan {sql}").to_pylist():
            depths[row["id"]], text = depths.get(row["parent"], -1) + 1, row["detail"]
            name, _, detail = text.partition(" ") if text.startswith(("SCAN ", "SEARCH ")) else (text, "", "")
            yield Operator(name, depths[row["id"]], detail=detail)
