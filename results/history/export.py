"""The samples of many runs as one Parquet file."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...storage.files import new_file
from .. import store
from ..record import Result
from . import series as history

RUNS_IN_A_GROUP = 200
TEXTS = ("run", "status", "benchmark", "platform", "version", "settings", "connection", "hardware", "phase", "query")
ORIGIN = ("label", "signer")
SCHEMA = pa.schema(
    {
        **dict.fromkeys((*TEXTS, *ORIGIN), pa.string()),
        "timestamp": pa.timestamp("us", "UTC"),
        "parameters": pa.list_(pa.string()),
        "data": pa.string(),
        **dict.fromkeys(("method_version", "seed", "iteration", "stream", "rows"), pa.int64()),
        **dict.fromkeys(("scale_factor", "start", "seconds"), pa.float64()),
    }
)


def export_samples(target: Path, **wanted: object) -> int:
    """Write the samples of every run in the wanted series, checking each signature. Returns the number of samples."""
    series = history.points()[0]
    ids = {point.run_id for key, points in series.items() if history.matches(key, wanted) for point in points}
    paths = [path for path in reversed(store.stored()) if store.id_of(path) in ids]
    samples = 0
    with new_file(target, "export") as draft, draft.open("wb") as file, pq.ParquetWriter(file, SCHEMA) as writer:
        for first in range(0, len(paths), RUNS_IN_A_GROUP):
            rows = [row for path in paths[first : first + RUNS_IN_A_GROUP] for row in _rows(store.read(path, Result))]
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
            samples += len(rows)
    return samples


def _rows(result: Result) -> list[dict[str, object]]:
    assert result.point
    key = json.loads(result.point.series)
    run = {"run": result.run.id, "timestamp": result.run.timestamp, "seed": result.run.seed, "status": result.status}
    about = {**key, **run, "version": result.point.version, "settings": json.dumps(key["settings"])}
    about |= {name: getattr(result.point, name) for name in ORIGIN}
    return [{**about, "method_version": result.method_version, **dict(sample)} for sample in result.samples]
