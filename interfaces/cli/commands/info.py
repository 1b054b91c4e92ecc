"""`list`, `system` and `query`."""

from typing import Annotated

from cyclopts import App, Parameter, validators

from ....contracts.counting import size
from ....contracts.request import QueryRequest
from ....runtime.request_parsing import parse
from ....storage.names.workload_names import name_or_folder
from ..request_options import Given, takes
from ..terminal import Json, console, emit, print_fields, print_table

listing = App(name="list", help="List platforms, benchmarks or stored runs.")


@listing.command
def platforms(*, as_json: Json = False) -> None:
    """The engines, whether each can run here now, and the settings that it allows."""
    from ...operations import catalog

    found, rows = catalog.platforms(), []
    for p in found.platforms:
        runs_here = "yes" if p.available else f"broken. {p.broken} {p.install}" if p.broken else f"no. {p.install}"
        rows.append((f"{p.name} (from {p.made_from})" if p.made_from else p.name, runs_here, ", ".join(p.settings)))
    emit(found, as_json, lambda _: print_table(("platform", "runs here", "settings"), rows))


@listing.command
def benchmarks(*, as_json: Json = False) -> None:
    """The workloads."""
    from ...operations import catalog

    found = catalog.benchmarks()
    rows = [(b.name, ", ".join(b.phases), b.summary) for b in found.benchmarks]
    rows += [(name, "", f"broken. {why}") for name, why in found.broken.items()]
    emit(found, as_json, lambda _: print_table(("benchmark", "phases", "what it is"), rows))


@listing.command
def runs(
    *,
    benchmark: str | None = None,
    platform: str | None = None,
    status: str | None = None,
    kind: str | None = None,
    label: str | None = None,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 20,
    as_json: Json = False,
) -> None:
    """Stored runs, the newest first.

    Parameters
    ----------
    benchmark
        Only this benchmark, or this workload's folder.
    platform
        Only runs in which this platform took part, with its version and settings if you give them.
    status
        Only qualified, trial or rejected runs, or failed checks.
    kind
        Only this kind of run, such as benchmark, comparison or regression.
    label
        Only runs with this label.
    limit
        How many to list.
    """
    from ...operations import stored_runs
    from ...operations.run_filter import RunFilter

    given = {"platform": platform, "status": status, "kind": kind, "label": label}
    wanted = parse(RunFilter, {"benchmark": benchmark and name_or_folder(benchmark), **given})

    def for_people(found: stored_runs.Runs) -> None:
        labelled = any(r.label for r in found.runs)
        rows = [
            (
                r.id,
                f"{r.timestamp:%Y-%m-%d %H:%M}",
                r.title if r.kind in ("benchmark", "check") else f"{r.kind}: {r.title}",
                r.shown_status,
                r.outcome,
                *[r.label or ""] * labelled,
            )
            for r in found.runs
        ]
        if rows:
            print_table(("run", "started (UTC)", "what", "status", "outcome", *["label"] * labelled), rows)
        for note in dict.fromkeys([*(r.metric_label for r in found.runs if r.metric_label), *found.unreadable]):
            console().print(note, style="dim")
        if len({r.scale_factor for r in found.runs if r.metric_label and r.scale_factor}) > 1:
            console().print("Figures at different scales are not comparable.", style="dim")
        if not 0 < found.total <= limit:
            some, none = (
                ("match", "No run matches.") if wanted.is_set else ("are stored", "No run has been stored yet.")
            )
            console().print(f"{found.total} runs {some}; see --limit." if rows else none)

    emit(stored_runs.runs(limit, wanted), as_json, for_people)


def system(*, as_json: Json = False) -> None:
    """Show this machine's cores, memory and disk, and the largest scale that fits."""
    from ...operations import catalog

    found = catalog.system_profile()
    largest = (f"{name} {scale or 0:g}" for name, scale in found.largest_scale.items())
    fields = {
        "system": f"{found.os}, Python {found.python}",
        "cores": f"{found.cores} ({found.cpu})",
        "memory": size(found.memory_bytes),
        "free disk": f"{size(found.free_disk_bytes)} in {found.home}",
        "largest scale": f"{', '.join(largest)} (on DuckDB; ask `plan` about others)",
    }
    emit(found, as_json, lambda _: print_fields(fields.items()))


@takes(QueryRequest, positional=("benchmark", "query"))
def query(*, request: Given, as_json: Json = False) -> None:
    """Print a query's SQL as an engine receives it."""
    from ...operations import catalog

    emit(catalog.query_text(parse(QueryRequest, request)), as_json, lambda found: print(f"{found.sql};"))
