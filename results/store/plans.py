"""The query plans of a stored run, kept beside it: they are large, and those of a workload quote its SQL."""

from contextlib import suppress

from ...contracts.errors import ClientError
from ...storage.home import folder
from ...storage.signed_json import read_signed, write_signed
from ..stored import Stored
from ..withheld import are_withheld, withheld_plans
from . import find_file, read


def keep(run_id: str, plans: dict[str, str]) -> None:
    write_signed(folder("plans") / f"{run_id}.json", plans)


def all_of(run_id: str) -> dict[str, str]:
    return (read_signed(folder("plans") / f"{run_id}.json") if run_id.isalnum() else None) or {}


def are_private(result: Stored) -> bool:
    return getattr(getattr(result, "benchmark", None), "workload", None) is not None


def may_be_shared(run_id: str, *, seems_public: bool = False) -> bool:
    """Not a workload's. The stored run decides, since any file may claim its id. Without one, `seems_public` does."""
    with suppress(ClientError):
        return not are_private(read(file)) if (file := find_file(run_id)) else seems_public
    return False


def for_reports(run_id: str, *, seems_public: bool = False) -> dict[str, str]:
    return kept if (kept := all_of(run_id)) and may_be_shared(run_id, seems_public=seems_public) else {}


def keep_sides(run_id: str, plans: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """Each query's plans in a regression check of a workload. Returns what its result holds in their place."""
    keep(run_id, {f"{query} on the {side}": plan for query, sides in plans.items() for side, plan in sides.items()})
    return {query: withheld_plans(sides) for query, sides in plans.items()}


def of_sides(run_id: str, query: str, in_result: dict[str, str]) -> dict[str, str]:
    kept = all_of(run_id) if are_withheld(in_result) else {}
    return {side: kept.get(f"{query} on the {side}", plan) for side, plan in in_result.items()}


def plan_of(run_id: str, query: str) -> str:
    plans = all_of(run_id)
    if not plans or query not in plans:
        raise ClientError(
            "VALIDATION_UNKNOWN_PLAN",
            f"Run {run_id} has no plan for {query}.",
            "The run did not time that query, or was made in another home folder and exported without --plans.",
            f"Make a short run that does: queries {query}, 1 iteration.",
            valid=list(plans or ()),
        )
    return plans[query]


def keep_wrong(run_id: str, query: str, *, whose: str, sql: str, plan: str, doubt: str = "") -> None:
    """The SQL and plan of a query that the run answered wrongly, since a result holds no SQL.

    `doubt` is given if the text is a likelier cause than the engine.
    """
    earlier = read_signed(file := folder("plans") / f"{run_id}.wrong.json") or {}
    write_signed(file, earlier | {query: {"whose": whose, "sql": sql, "plan": plan, "doubt": doubt}})


def keep_counterexample(run_id: str, query: str, script: str) -> None:
    """The script that shows how a rewrite changes the query's answer."""
    earlier = read_signed(file := folder("plans") / f"{run_id}.counterexamples.json") or {}
    write_signed(file, earlier | {query: script})


def counterexample_of(run_id: str, query: str) -> str:
    kept = (read_signed(folder("plans") / f"{run_id}.counterexamples.json") if run_id.isalnum() else None) or {}
    if query not in kept:
        raise ClientError(
            "VALIDATION_UNKNOWN_PLAN",
            f"Run {run_id} has no counterexample for {query}.",
            "No rewrite of that query changed its answer, or the run was made in another home folder.",
            f"Name one of: {', '.join(kept)}." if kept else f"See what the run found: benchgate show {run_id}",
            valid=list(kept),
        )
    return kept[query]


def all_wrong(run_id: str) -> dict[str, dict[str, str]]:
    return (read_signed(folder("plans") / f"{run_id}.wrong.json") if run_id.isalnum() else None) or {}


def of_wrong(run_id: str, query: str) -> dict[str, str] | None:
    return all_wrong(run_id).get(query)
