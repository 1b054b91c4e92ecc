"""`show`, `verify`, `report` and `signer`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from ....contracts.errors import BenchgateError, invalid
from ....storage.files import new_file, write_atomically, writing
from ....storage.home import folder
from ..terminal import Json, console, emit, print_table

if TYPE_CHECKING:
    from ....reports.page import Page
    from ....results.stored import Reportable, Stored

Format = Literal["html", "md", "csv", "clickbench"]
Query = Annotated[str | None, Parameter(metavar="QUERY")]
Run = Annotated[str, Parameter(help="A run's id, a unique prefix of it, `latest`, or a result file.")]
signer = App(name="signer", help="Name the keys of the installations whose results you trust.")


def show(
    run: Run = "latest",
    /,
    *,
    plan: Query = None,
    profile: Query = None,
    counterexample: Query = None,
    as_json: Json = False,
) -> None:
    """Show a stored result.

    Parameters
    ----------
    plan
        A query, such as Q6: show the engine's plan for it instead.
    profile
        A query: show each operator's time and rows instead, from the engine's own profiler. This loads the run's data
        again. A regression check has kept both sides' profiles.
    counterexample
        A query whose rewrite changed its answer: print the SQL script that shows it.
    """
    from ....results.store import plans
    from ...operations import stored_runs
    from ..page_view import print_report

    views = {"plan": plan, "profile": profile, "counterexample": counterexample}
    if len(given := [name for name, query in views.items() if query is not None]) > 1:
        raise invalid(given[1], f"--{given[0]} and --{given[1]} are both given.", "Choose one of them.")
    result = stored_runs.result_or_file(run)
    if counterexample is not None:
        script = plans.counterexample_of(result.run.id, counterexample)
        emit({"query": counterexample, "script": script}, as_json, lambda _: print(script, end=""))
    elif profile is not None:
        from ..profile_view import show_profile

        show_profile(result, profile, as_json)
    elif plan is not None:
        emit(stored_runs.query_plan(result, plan), as_json, print)
    else:
        emit(result.document(), as_json, lambda _: print_report(result))


def verify(run: str = "latest", /, *, known_signer: bool = False, as_json: Json = False) -> int:
    """Check a result, or the figures in a write-up against the runs that it cites. Exits with 1 if any does not hold.

    Parameters
    ----------
    run
        A run's id, a unique prefix of it, `latest`, or a result file. Or a write-up: a file ending in .md or .txt.
    known_signer
        Also fail if the signer is neither this installation nor named with `signer add`.
    """
    if Path(run).suffix.lower() in (".md", ".markdown", ".txt"):
        from ..writeup_view import verify_writeup

        return verify_writeup(Path(run).expanduser(), known_signer, as_json)
    from ....reports.page import Block, Page, Text, Verdicts
    from ....results import verification
    from ...operations.stored_runs import file_of
    from ..page_view import print_page

    def for_people(found: verification.Verification) -> None:
        blocks: list[Block] = [Verdicts(found.checks)]
        if found.signer and not found.signer.known:
            naming = f"If its owner confirms the key: benchgate signer add NAME {found.signer.public_key}"
            blocks.append(Text(naming, "code"))
        print_page(Page("", "verified" if found.verified else "not verified", blocks))
        if found.verdicts:
            console().print()
            repeat = Text(f"\nTo repeat it: {found.command}", "code")
            print_page(Page(found.title or "", found.status or "", [Verdicts(found.verdicts), repeat]))

    outcome = verification.verify(file_of(run), known_signer_only=known_signer)
    emit(outcome, as_json, for_people)
    return 0 if outcome.verified else 1


def report(*runs: str, format: Format | None = None, out: Path | None = None, as_json: Json = False) -> None:
    """Write a report on one run, or on several side by side.

    Parameters
    ----------
    runs
        Each a run's id, a unique prefix of it, `latest`, or a result file. Default: latest.
    format
        Default: by the ending of --out, or else html. clickbench is ClickBench's result file, for one run.
    out
        The file to write. Default: for html, one in benchgate's home, and otherwise standard output.
    """
    from ...operations import stored_runs

    results = [stored_runs.result_or_file(run) for run in runs or ["latest"]]
    subject = stored_runs.compared(results) if results[1:] else results[0]
    write_report(subject, results, format, out, as_json)


def write_report(
    subject: "Reportable", runs: "list[Stored]", kind: Format | None, out: Path | None, as_json: bool
) -> None:
    from ....reports.render import clickbench, reports

    by_ending: dict[str, Format] = {".md": "md", ".markdown": "md", ".csv": "csv"}
    kind = kind or by_ending.get(out.suffix.lower() if out else "", "html")
    text = clickbench.result_file(subject) if kind == "clickbench" else reports.report(subject, kind)
    if out is None and kind != "html":
        emit({"format": kind, "text": text}, as_json, lambda _: print(text, end=""))
        return
    if out:
        with new_file(target := out.expanduser().absolute(), "out") as draft:
            draft.write_text(text, encoding="utf-8")
    else:
        name = re.sub(r"[^\w-]", "", "-".join(each.run.id for each in runs))  # an id may come from anyone's file
        write_atomically(target := folder("reports") / f"{name[:120]}.html", text)
    emit({"format": kind, "file": target}, as_json, str(target))


def append_summary(file: Path | None, page: "Page | None" = None) -> None:
    """It appends, as $GITHUB_STEP_SUMMARY expects. Without a page, it only checks that the file can be written."""
    from ....reports.render import markdown

    if file:
        with writing(file, "summary"), file.expanduser().open("a", encoding="utf-8") as summary:
            summary.write(f"{markdown.rendered(page)}\n" if page else "")


def conclude(result: "Stored", as_json: bool) -> int:
    """Print the result of a flow that has just ended, and return the exit code."""
    from ..page_view import print_report

    emit(result.document(), as_json, lambda _: print_report(result, brief=True))
    return BenchgateError.from_dict(result.error.model_dump()).exit_code if result.error else int(result.is_negative)


@signer.command(name="list")
def list_signers(*, as_json: Json = False) -> None:
    """This installation's public key, and those that you have named."""
    from ....results import signers

    known = signers.known()
    rows = [(each.name or "", each.public_key) for each in known]
    emit({"signers": [dict(each) for each in known]}, as_json, lambda _: print_table(("signer", "public key"), rows))


@signer.command
def add(name: str, key: str, /, *, as_json: Json = False) -> None:
    """Name another installation's public key, which `signer list` prints there."""
    from ....results import signers

    emit(added := signers.add(name, key), as_json, f"Results from {added} now have a known signer.")


@signer.command
def remove(name: str, /, *, as_json: Json = False) -> None:
    """Forget a key."""
    from ....results import signers

    signers.remove(name)
    emit({"removed": name}, as_json, f"Forgot {name}.")
