"""`run`, `plan` and `resume`."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from ....contracts.errors import invalid
from ....storage.names import plugins
from ....storage.names.workload_names import name_or_folder
from ..terminal import Json, emit, gigabytes, print_error, print_fields
from .results import conclude


# Values stay text here, so that only the request model validates them.
@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RunOptions:
    platform: Annotated[str, Parameter(metavar="NAME")] = "duckdb"
    """The engine under test, as NAME[@VERSION][:KEY=VALUE,...]. A version is downloaded once."""
    scale: Annotated[str, Parameter(metavar="S")] = "1"
    """About 1 GB of data per unit. Above 1, whole numbers only."""
    phases: Annotated[str | None, Parameter(metavar="A,B")] = None
    """Of generate, load, power and throughput; each includes those before it. Default: all."""
    queries: Annotated[str | None, Parameter(metavar="A,B")] = None
    """Such as 1,6 or 1-5. A subset makes the run a trial. Default: all."""
    skip: Annotated[str | None, Parameter(metavar="A,B")] = None
    """Queries to leave out, written likewise."""
    keep_going: Annotated[bool, Parameter(negative=())] = False
    """Time the queries that pass every gate, and list the others. If there are any, it is a trial and exits with 1."""
    iterations: Annotated[str, Parameter(metavar="N")] = "3"
    """Fewer than 3 makes the run a trial."""
    warmup: Annotated[str, Parameter(metavar="N")] = "1"
    """Untimed passes before the first iteration."""
    streams: Annotated[str | None, Parameter(metavar="N")] = None
    """Concurrent streams in the throughput test. Default: the least that the benchmark allows."""
    cold: Annotated[bool, Parameter(negative=(), show_default=False)] = False
    """Also time each query's first run after a restart, with the engine's files out of the page cache."""
    concurrency: Annotated[str | None, Parameter(metavar="A,B")] = None
    """Also measure queries a second, p50 and p95 with these numbers of clients, such as 1,2,4."""
    price_per_hour: Annotated[str | None, Parameter(metavar="X")] = None
    """What the machine costs, in any currency. Gives the cost of a pass and of 1,000 queries."""
    seed: Annotated[str | None, Parameter(metavar="N")] = None
    """Decides the query parameters. Default: from the clock."""
    set: Annotated[list[str] | None, Parameter(negative=(), metavar="KEY=VALUE")] = None
    """An engine setting; may be repeated. `list platforms` shows those allowed."""
    connection: Annotated[str | None, Parameter(metavar="NAME")] = None
    """Run on your own server, by the name given to `connection add`."""
    data: Annotated[str | None, Parameter(metavar="NAME")] = None
    """Keep the data on S3 and read it from there, by the name given to `connection add`."""
    dask: Annotated[str | None, Parameter(metavar="NAME")] = None
    """Generate and verify the data on a Dask cluster, by the name given to `connection add`."""
    storage: Annotated[str | None, Parameter(metavar="FORMAT")] = None
    """With parquet, delta or iceberg, the engine queries the tables where they lie. Default: native."""
    python: Annotated[str | None, Parameter(metavar="PATH")] = None
    """Take the engine from this Python, to measure a local build. It needs pyarrow."""
    auditor: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The platform that checks the answers, such as spark or trino:connection=NAME. Default: a built-in engine."""
    timeout: Annotated[str | None, Parameter(metavar="S")] = None
    """Seconds allowed per query. Default: 600 (TPC-DS 1800), more above scale 10."""
    label: Annotated[str | None, Parameter(metavar="TEXT")] = None
    """Your note on the run, such as a branch. `list runs --label` finds it."""

    def request(self, benchmark: str) -> dict[str, Any]:
        given = {
            name: value
            for name, value in vars(self).items()
            if value is not None and name not in ("scale", "set", "python")
        }
        return {
            **given,
            "benchmark": name_or_folder(benchmark),
            "scale_factor": self.scale,
            "settings": settings(self.set),
        }


def interpreter(python: str | None) -> str | None:
    if python is None:
        return None
    if not (found := shutil.which(Path(python).expanduser())):
        raise invalid("python", f"{python} is not a program.", "Give the path of a Python, like .venv/bin/python.")
    return str(Path(found).absolute())  # not resolved: an environment's Python is a link out of it


def settings(pairs: list[str] | None, option: str = "set") -> dict[str, str]:
    if any("=" not in pair for pair in pairs or ()):
        example = "threads=2" if option == "set" else "RUST_BACKTRACE=1"
        raise invalid("settings", f"--{option} takes KEY=VALUE.", f"Write it like --{option} {example}.")
    return dict(pair.split("=", 1) for pair in pairs or ())


def run(benchmark: str = "tpch", /, *, options: RunOptions = RunOptions(), as_json: Json = False) -> int:
    """Run a benchmark through every gate, and store the result.

    Parameters
    ----------
    benchmark
        A name that `list benchmarks` shows, or a folder of your own data and SQL.
    """
    from ....runtime.plans.benchmark import make_plan

    request = make_plan(options.request(benchmark)).request

    from ....deployments.local import run_benchmark
    from ....tasks.launch import Launch
    from ..progress import progress_display

    with progress_display() as show:
        result = run_benchmark(request, Launch(python=interpreter(options.python), on_progress=show))
    return conclude(result, as_json)


def plan(benchmark: str = "tpch", /, *, options: RunOptions = RunOptions(), as_json: Json = False) -> None:
    """Show a run's stages, the status it would earn, and its disk and memory. Runs nothing.

    Parameters
    ----------
    benchmark
        A name that `list benchmarks` shows, or a folder of your own data and SQL.
    """
    from ....contracts.contests import platform_spec
    from ....contracts.request import RunRequest
    from ...operations import catalog

    def for_people(planned: catalog.RunPlan) -> None:
        is_installed = planned.request["benchmark"] in plugins.names("benchmark")
        work = "{benchmark} at scale {scale_factor:g}" if is_installed else "{benchmark}"
        why = f": {'; '.join(planned.trial_reasons)}" if planned.status == "trial" else ""
        platform = platform_spec(RunRequest.model_construct(**planned.request))
        print_fields(
            [
                ("run", f"{work.format(**planned.request)} on {platform}"),
                ("status", planned.status + (why or (", if every gate passes" if planned.runnable else ""))),
                ("stages", " > ".join(stage.replace("_", " ") for stage in planned.stages)),
                ("queries", str(len(planned.queries))),
                *(("left out", f"{query}: {why}") for query, why in planned.left_out.items()),
                ("streams", str(planned.streams or "no throughput test")),
                *([("audit", f"by {planned.second_engine}")] if planned.second_engine else []),
                ("disk", f"about {gigabytes(planned.disk_bytes)}"),
                ("memory", f"about {gigabytes(planned.memory_bytes)}"),
            ]
        )
        if planned.obstacle:
            print_error(planned.obstacle.model_dump(), stderr=False)

    emit(catalog.plan(options.request(benchmark), interpreter(options.python)), as_json, for_people)


def resume(run: str = "latest", /, *, as_json: Json = False) -> int:
    """Finish a run that was killed or cancelled, filled the disk, or lost its second engine.

    Parameters
    ----------
    run
        A run's id, a unique prefix of it, or `latest`.
    """
    from ....deployments.local import resume_run
    from ....tasks.launch import Launch
    from ..progress import progress_display

    with progress_display() as show:
        result = resume_run(run, Launch(on_progress=show))
    return conclude(result, as_json)
