"""Export verified data, and clear the caches."""

from pathlib import Path
from typing import Literal

from ...contracts.progress import Report
from ...contracts.request import DataRequest
from ...gates.data import Dataset
from ...machine.hardware import this_system
from ...reference.benchmark import Benchmark
from ...reference.outline import find_outline
from ...runtime.jobs.machine_lock import machine_lock
from ...runtime.plans.capacity import check_fits
from ...storage.caches import clear_caches
from ...storage.files import check_new, new_file, writing

Format = Literal["tbl", "csv", "parquet"]


def export(request: DataRequest, kind: Format, out: Path, report: Report) -> dict[str, Path]:
    """Write each table as one file. Nothing is overwritten."""
    outline = find_outline(request.benchmark)
    outline.check_scale(request.scale_factor)
    check_fits(outline, request.scale_factor, this_system())
    benchmark = outline.load()
    targets = {table.name: out / f"{table.name}.{kind}" for table in benchmark.tables}
    with writing(out, "out"):
        out.mkdir(parents=True, exist_ok=True)
    for target in targets.values():
        check_new(target, "out")
    with machine_lock("a data export", lambda holder: report(f"waiting for {holder}", None)):
        dataset = Dataset(benchmark, request.scale_factor, report)
        data = dataset.verify(dataset.generate())
        for done, (name, target) in enumerate(targets.items()):
            report(f"writing {target.name}", done / len(targets))
            _write(benchmark, list(map(Path, data.tables[name].files)), kind, target)
    return targets


def _write(benchmark: Benchmark, files: list[Path], kind: Format, target: Path) -> None:
    import polars as pl

    rows = pl.scan_parquet(files, glob=False, hive_partitioning=False)
    with new_file(target, "out") as draft:
        if kind == "parquet":
            rows.sink_parquet(draft)
        elif kind == "csv":
            rows.sink_csv(draft)
        else:
            text = benchmark.as_generator_prints(rows)
            text.sink_csv(draft, include_header=False, separator="|", line_terminator="|\n", quote_style="never")


def clean(report: Report) -> tuple[int, list[str]]:
    """Delete all that can be made again, but no result. Returns the bytes freed, and what is not benchgate's."""
    with machine_lock("a clean-up", lambda holder: report(f"waiting for {holder}", None)):
        freed, left = clear_caches()
    return freed, list(map(str, left))
