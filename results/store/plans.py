"""The query plans of a stored run, kept beside it: they are large, and those of a workload quote its SQL.

At home, plans carry a seal that only that installation can check. A home that imports them also keeps the signed form,
so that it can pass them on.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...contracts.errors import ClientError
from ...contracts.sample import Record
from ...storage.files import write_atomically
from ...storage.home import folder
from ...storage.signed_json import read_signed, write_signed
from ..signing import Signature, is_intact, own_key, sign
from ..stored import Stored
from ..withheld import are_withheld, withheld_plans
from . import find_file, read


class SignedPlans(Record):
    """On their way to another home, signed with the key that signed the run."""

    run_id: str
    plans: dict[str, str]
    signature: Signature


def keep(run_id: str, plans: dict[str, str]) -> None:
    write_signed(_file(run_id), plans)


def all_of(run_id: str) -> dict[str, str]:
    return _kept(run_id)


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
    if query not in plans:
        raise ClientError(
            "VALIDATION_UNKNOWN_PLAN",
            f"Run {run_id} has no plan for {query}.",
            "The run did not time that query, or was made in another home folder and exported without --plans.",
            f"Make a short run that does: queries {query}, 1 iteration.",
            valid=list(plans),
        )
    return plans[query]


def keep_wrong(run_id: str, query: str, *, whose: str, sql: str, plan: str, doubt: str = "") -> None:
    """The SQL and plan of a query that the run answered wrongly, since a result holds no SQL.

    `doubt` is given if the text is a likelier cause than the engine.
    """
    earlier = read_signed(file := _file(run_id, ".wrong")) or {}
    write_signed(file, earlier | {query: {"whose": whose, "sql": sql, "plan": plan, "doubt": doubt}})


def keep_counterexample(run_id: str, query: str, script: str) -> None:
    """The script that shows how a rewrite changes the query's answer."""
    earlier = read_signed(file := _file(run_id, ".counterexamples")) or {}
    write_signed(file, earlier | {query: script})


def counterexample_of(run_id: str, query: str) -> str:
    kept = _kept(run_id, ".counterexamples")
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
    return _kept(run_id, ".wrong")


def signed_in(file: Path) -> SignedPlans | None:
    """None if the file is missing, damaged or edited."""
    try:
        found = SignedPlans.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None
    return found if is_intact(found.model_dump()) else None


def to_send(result: Stored) -> dict[str, Any] | None:
    if result.public_key == own_key():
        document = {"run_id": result.run.id, "plans": all_of(result.run.id)}
        return {**document, "signature": sign(document).model_dump()} if document["plans"] else None
    received = signed_in(_file(result.run.id, ".signed"))
    if received and received.run_id == result.run.id and received.signature.public_key == result.public_key:
        return received.model_dump()
    return None


def keep_received(received: SignedPlans) -> Iterator[Path]:
    """Yields each file once it is written. Plans that are already here stay as they are."""
    if not (sealed := _file(received.run_id)).exists():
        write_signed(sealed, received.plans)
        yield sealed
    if not (signed := _file(received.run_id, ".signed")).exists():
        write_atomically(signed, json.dumps(received.model_dump()))
        yield signed


def _file(run_id: str, kind: str = "") -> Path:
    return folder("plans") / f"{run_id}{kind}.json"


def _kept(run_id: str, kind: str = "") -> dict[str, Any]:
    return (read_signed(_file(run_id, kind)) if run_id.isalnum() else None) or {}
