"""`export` and `import`."""

from pathlib import Path
from typing import TYPE_CHECKING

from ....contracts.counting import counted
from ....contracts.errors import invalid
from ..terminal import Json, console, emit, print_table

if TYPE_CHECKING:
    from ....results.sharing.exporting import Exported
    from ....results.sharing.importing import Imported


def export(*runs: str, out: Path, plans: bool = False, as_json: Json = False) -> None:
    """Bundle results into one file, for `import` on another machine.

    Parameters
    ----------
    runs
        Each a run's id, a unique prefix of it, `latest`, or a result file. A comparison brings its runs.
    out
        The ZIP file to write. It must not exist.
    plans
        Also the query plans of your own workloads, which quote their SQL. Those of TPC-H and the like always go along.
    """
    if not runs:
        raise invalid("runs", "No run was named.", "Name one or more, like: benchgate export latest --out runs.zip")
    from ....results.sharing.exporting import export_bundle
    from ...operations.stored_runs import file_of

    emit(export_bundle([file_of(run) for run in runs], out.expanduser(), private_plans=plans), as_json, _print_exported)


def import_(*files: Path, as_json: Json = False) -> None:
    """Verify the results in bundles, and store them. If one is refused, none is stored.

    Parameters
    ----------
    files
        Each a bundle from `export`, or a result file.
    """
    if not files:
        raise invalid("files", "No file was named.", "Name one or more, like: benchgate import runs.zip")
    from ....reports.pages import page_of
    from ....results.sharing.importing import import_bundles

    emit(import_bundles([file.expanduser() for file in files], page_of), as_json, _print_imported)


def _print_exported(done: "Exported") -> None:
    console().print(f"Wrote {counted(len(done.runs), 'run')} to {done.file}.", soft_wrap=True)
    print_table(("run", "what", "plans"), [(run.id, run.title, "yes" if run.plans else "") for run in done.runs])
    if copies := ", ".join(run.id for run in done.runs if run.withheld):
        console().print(f"Signed again, without the values and SQL that an earlier release kept in them: {copies}.")
    _print_missing(done.missing)


def _print_imported(done: "Imported") -> None:
    new = sum(run.new for run in done.runs)
    here = f" {counted(len(done.runs) - new, 'was', 'were')} here already." if new < len(done.runs) else ""
    console().print(f"Verified {counted(len(done.runs), 'run')} and imported {new}.{here}")
    rows = [(run.id, run.title, run.status, run.signer.name or "unknown signer") for run in done.runs]
    print_table(("run", "what", "status", "signed by"), rows)
    _print_missing(done.missing)
    if keys := dict.fromkeys(run.signer.public_key for run in done.runs if not run.signer.known):
        warning = "Anyone can make a key, so an unknown signer vouches for nothing. If its owner confirms the key:"
        console().print(warning, style="yellow")
        for key in keys:
            console().print(f"benchgate signer add NAME {key}", soft_wrap=True)


def _print_missing(runs: list[str]) -> None:
    if runs:
        console().print(f"These results name runs that are not here: {', '.join(runs)}.", style="yellow")
