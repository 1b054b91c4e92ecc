"""`check`."""

import os
import re
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ....contracts.answer_check import CheckRequest
from ....contracts.errors import invalid
from ....storage.files import write_atomically, writing
from ..progress import run_here
from ..request_options import Given, takes
from ..terminal import Json
from .results import conclude
from .run import Python, interpreter

File = Annotated[Path | None, Parameter(metavar="FILE")]

OWN_JUNIT = re.compile(
    rb'<\?xml [^>]+>\n<testsuites>\n  <testsuite name="[^"]*" timestamp="[^"]*" tests="\d+" failures="\d+" '
    rb'errors="\d+" skipped="\d+" time="0"'
)


@takes(CheckRequest)
def check(
    *,
    request: Given,
    known: File = None,
    junit: File = None,
    reproduce: Annotated[Path | None, Parameter(metavar="DIR")] = None,
    shrink_seconds: Annotated[float, Parameter(metavar="S")] = 60,
    python: Python = None,
    as_json: Json = False,
) -> int:
    """Say which queries an engine gets right. Times nothing, goes on after any failure, and then exits with 1.

    Parameters
    ----------
    known
        Expected failures, one on each line, such as Q13 or Q6 wrong. Only another failure then exits with 1.
    junit
        Also write the outcome to this file as JUnit XML.
    reproduce
        For each failure, write an SQL script with the fewest rows found that show it.
    shrink_seconds
        How long --reproduce may search for fewer rows, for each failure.
    """
    from ....runtime.plans.answer_check import plan_check
    from ....runtime.reproducers.case_files import prepare_folder
    from ..known_failures import read_known

    plan, host = plan_check(request), interpreter(python)
    if not 0 <= shrink_seconds <= 86_400:
        raise invalid("shrink_seconds", "--shrink-seconds is out of range.", "Give a number from 0 to 86400.")
    if known:
        request["known"] = read_known(known, plan.run.outline)
    junit = junit and _writable(junit.expanduser(), known)
    reproduce = reproduce and prepare_folder(reproduce, plan.run.queries)
    result = run_here(plan_check(request), python=host, reproduce=reproduce, shrink_seconds=shrink_seconds)
    if junit:
        from ....reports.render import junit as junit_xml

        write_atomically(_writable(junit, known), junit_xml.junit(result))
    return conclude(result, as_json)


def _writable(file: Path, known: Path | None) -> Path:
    """Found out before the check, which may take long."""
    with writing(file, "junit"):
        file.parent.mkdir(parents=True, exist_ok=True)
        is_known_file = known and file.exists() and file.samefile(known.expanduser())
        if is_known_file or not _is_free_or_junit(file) or not os.access(file.parent, os.W_OK):
            problem = "it is the file of --known" if is_known_file else "it is not a report that benchgate may replace"
            raise invalid("junit", f"Cannot write {file}: {problem}.", "Choose another --junit.")
    return file


def _is_free_or_junit(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return not os.path.lexists(file)
    with file.open("rb") as opened:
        return not (start := opened.read(4096)) or bool(OWN_JUNIT.match(start))
