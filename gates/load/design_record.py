"""A design as a result holds it: from the record of what ran, and without the user's data, as results are shared."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...contracts.design import Built, Design, Layout
from ...contracts.redaction import without_texts
from ...contracts.tables import Table
from ...storage.files import sha256_of_values


def digest_of(design: Design) -> str:
    """Empty if it declares nothing."""
    stated = {
        name: [each.create, each.before, each.sort, each.partition, each.indexes, each.after]
        for name, each in design.layouts.items()
    }
    return sha256_of_values(stated)[:12] if any(map(any, stated.values())) else ""


def as_built(design: Design, built: Sequence[Built], dialect: str, tables: Sequence[Table]) -> dict[str, Any]:
    """Fields of `PlatformInfo`. What the design has, and the record lacks, is left out."""
    parts = [part for table in tables for part in _parts(table, design.layouts.get(table.name, Layout()), built)]
    missing = [without_texts(what, dialect, tables) for what, has_run in parts if not has_run]
    return {
        "design": [each.statement for each in shared(design, built, dialect, tables)],
        "design_left_out": [*design.left_out, *(f"{what}: it was not built here" for what in missing)],
        "design_beyond_keys": design.beyond_keys and len(missing) < len(parts),
    }


def shared(design: Design, built: Sequence[Built], dialect: str, tables: Sequence[Table]) -> list[Built]:
    if not design.layouts:  # a standard benchmark's statements are all ours
        return list(built)
    return [replace(each, statement=without_texts(each.statement, dialect, tables)) for each in built]


def _parts(table: Table, layout: Layout, built: Sequence[Built]) -> Iterator[tuple[str, bool]]:
    """Each with whether it has run."""
    ran = [each.statement for each in built]
    on_table = " ".join(sql for sql in ran if re.search(rf'(table|into|from) ["`]?{re.escape(table.name)}(?!\w)', sql))
    if layout.create:
        yield f"the declared CREATE TABLE of {table.name}", layout.create.partition("(")[2] in on_table
    if layout.sort:
        yield f"the order of {table.name} by {', '.join(layout.sort)}", bool(re.search("order by|sorted_by", on_table))
    if layout.partition:
        yield f"the partitions of {table.name}", "partition_by" in on_table
    for index in layout.indexes:
        yield f"the index {index.name} on {table.name}", any(each.index == index.name for each in built)
    for sql in (*layout.before, *(step.sql for step in layout.after)):
        yield sql, sql in ran
