"""`check`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ....contracts.errors import BenchgateError, invalid
from ....storage.files import write_atomically
from ....storage.names.workload_names import name_or_folder
from ..terminal import Json, console, emit, print_error
from .compare import WorkOptions
from .run import interpreter, settings

if TYPE_CHECKING:
    from ....results.check.record import CheckResult

File = Annotated[Path | None, Parameter(metavar="FILE")]
Number = Annotated[str | None, Parameter(metavar="N")]
Listed = Annotated[str | None, Parameter(metavar="A,B")]
Amount = Annotated[str | None, Parameter(metavar="S")]
Name = Annotated[str | None, Parameter(metavar="NAME")]

OWN_JUNIT = re.compile(
    rb'<\?xml [^>]+>\n<testsuites>\n  <testsuite name="[^"]*" timestamp="[^"]*" tests="\d+" failures="\d+" '
    rb'errors="\d+" skipped="\d+" time="0"'
)


def check(
    benchmark: str = "tpch",
    /,
    *,
    platform: Annotated[str, Parameter(metavar="PLATFORM")] = "duckdb",
    scale: Amount = None,
    seeds: Number = None,
    known: File = None,
    junit: File = None,
    reproduce: Annotated[Path | None, Parameter(metavar="DIR")] = None,
    shrink_seconds: Annotated[float, Parameter(metavar="S")] = 60,
    queries: Listed = None,
    skip: Listed = None,
    seed: Number = None,
    timeout: Amount = None,
    set: Annotated[list[str] | None, Parameter(negative=(), metavar="KEY=VALUE")] = None,
    connection: Name = None,
    auditor: Name = None,
    data: Name = None,
    dask: Name = None,
    python: Annotated[str | None, Parameter(metavar="PATH")] = None,
    label: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    as_json: Json = False,
) -> int:
    """Say which queries an engine gets right. Times nothing, goes on after any failure, and then exits with 1.

    Parameters
    ----------
    benchmark
        A name that `list benchmarks` shows, or a folder of your own data and SQL.
    platform
        NAME[@VERSION][:KEY=VALUE,...], such as polars@1.44.2 or duckdb:threads=1.
    scale
        About 1 GB of data per unit. Default: 0.01.
    seeds
        How many sets of parameters each query gets, besides its qualification parameters. Default: 3.
    known
        Expected failures, one on each line, such as Q13 or Q6 wrong. Only another failure then exits with 1.
    junit
        Also write the outcome to this file as JUnit XML.
    reproduce
        For each failure, write an SQL script with the fewest rows found that show it.
    shrink_seconds
        How long --reproduce may search for fewer rows, for each failure.
    queries
        Such as 1,6 or 1-5. Default: all.
    skip
        Queries to leave out.
    seed
        Decides the sets of parameters. Default: 1, so that a check repeats.
    auditor
        The platform that checks the answers. Default: a built-in engine.
    timeout
        Seconds allowed per query. Default: 60 on up to 50 MB of data, and otherwise as for `run`.
    set
        An engine setting; may be repeated.
    connection
        Run on your own server, by the name given to `connection add`.
    data
        Keep the data on S3 and read it from there, by the name given to `connection add`.
    dask
        Generate and verify the data on a Dask cluster, by the name given to `connection add`.
    python
        Take the engine from this Python, to check a local build. It needs pyarrow.
    label
        Your note on the run.
    """
    from ....runtime.plans.answer_check import plan_check
    from ....runtime.reproducers.case_files import prepare_folder
    from ..known_failures import read_known

    work = WorkOptions(scale=scale, queries=queries, skip=skip, seed=seed, timeout=timeout, label=label, dask=dask)
    engine = {"platform": platform, "settings": settings(set), "connection": connection, "data": data}
    request = work.request(benchmark=name_or_folder(benchmark), seeds=seeds, auditor=auditor, **engine)
    plan, host = plan_check(request), interpreter(python)
    if not 0 <= shrink_seconds <= 86_400:
        raise invalid("shrink_seconds", "--shrink-seconds is out of range.", "Give a number from 0 to 86400.")
    if known:
        request["known"] = read_known(known, plan.run.outline)
    junit = junit and _writable(junit.expanduser(), known)
    reproduce = reproduce and prepare_folder(reproduce, plan.run.queries)

    from ....deployments.local import run_check
    from ....reports.render import junit as junit_xml
    from ....tasks.launch import Launch
    from ..progress import progress_display

    with progress_display() as show:
        launch = Launch(python=host, on_progress=show, reproduce=reproduce, shrink_seconds=shrink_seconds)
        result = run_check(request, launch)
    if junit:
        write_atomically(_writable(junit, known), junit_xml.junit(result))
    emit(result.document(), as_json, lambda _: _print(result))
    return BenchgateError.from_dict(result.error.model_dump()).exit_code if result.error else int(result.is_negative)


def _writable(file: Path, known: Path | None) -> Path:
    """Found out before the check, which may take long."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        is_known_file = known and file.exists() and file.samefile(known.expanduser())
        if is_known_file or not _is_free_or_junit(file) or not os.access(file.parent, os.W_OK):
            problem = "it is the file of --known" if is_known_file else "it is not a report that benchgate may replace"
            raise invalid("junit", f"Cannot write {file}: {problem}.", "Choose another --junit.")
    except OSError as error:
        raise invalid("junit", f"Cannot write {file}: {error.strerror}.", "Choose another --junit.") from None
    return file


def _is_free_or_junit(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return not os.path.lexists(file)
    with file.open("rb") as opened:
        return not (start := opened.read(4096)) or bool(OWN_JUNIT.match(start))


def _print(result: "CheckResult") -> None:
    from ....reports.page import Text, Verdicts
    from ....reports.pages.check import findings, outcome
    from ..page_view import print_block, print_title

    print_title(outcome(result), result.title)
    for block in (Verdicts(result.verdicts), *(Text(each, "warning") for each in result.warnings), *findings(result)):
        print_block(block)
    out = console()
    if result.error:
        out.print()
        out.file.flush()
        print_error(result.error.model_dump())
    else:
        out.print(f"\n{result.verdicts[0].text}", style="bold")
    more = f" For the parameters and the rows that differ: benchgate show {result.run.id}" * result.is_negative
    out.print(f"Stored as run {result.run.id}.{more}")
