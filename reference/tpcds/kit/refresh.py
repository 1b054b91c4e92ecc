"""dsdgen's refresh sets, as Parquet files that an engine can stage."""

from pathlib import Path

from ....contracts.tables import Table
from ....contracts.workload import Refresh, Staged
from ....machine.installation import source_digest
from ....storage.caches import REFRESH_SETS
from ....storage.files import sha256
from ..maintenance import CHANGES
from ..tables import SOURCES
from .programs import output_of


def refresh_run(kit: Path, scale: float, number: int, cache: Path | None) -> Refresh:
    """A cached set is reused only if its files and its makers are unchanged."""
    if cache is None:
        return Refresh("DM", (str(number),))
    staged = tuple(Staged(table, cache / f"{table.name}.{number}.parquet") for table in SOURCES)

    def make() -> dict[str, int]:
        REFRESH_SETS.claim(cache)
        with output_of(kit, "dsdgen", "-SCALE", max(1, int(scale)), "-UPDATE", number, "-DIR", ".") as folder:
            return {"rows": sum(_convert(source_file(folder, each.table, number), each) for each in staged)}

    entry = REFRESH_SETS.entry(cache, scale, sha256(kit / "dsdgen"), source_digest("reference/tpcds"), name=number)
    return Refresh("DM", (str(number),), entry.of_files([each.file for each in staged], make)["rows"], staged, CHANGES)


def source_file(folder: Path, table: Table, number: int) -> Path:
    name = table.name.removeprefix("s_") if table.name.endswith("delete") else table.name
    return folder / f"{name}_{number}.dat"


def _convert(text: Path, staged: Staged) -> int:
    import polars as pl

    from ...schema import polars_schema

    schema = {**polars_schema(staged.table), "after the last bar": pl.String}
    rows = pl.scan_csv(text, has_header=False, separator="|", quote_char=None, schema=schema, glob=False)
    rows.select(staged.table.column_names).sink_parquet(staged.file, compression="snappy")
    return pl.scan_parquet(staged.file, glob=False).select(pl.len()).collect().item()
