"""Verify everything in some bundles, and only then store it. Nothing is overwritten, and one refusal stops all."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from pydantic import Field

from ...contracts.errors import ClientError
from ...contracts.sample import Record
from ...storage.caches import IMPORTS
from ...storage.files import locked
from ...storage.home import check_writable, folder
from .. import store
from ..signers import Signer
from ..signing import canonical
from ..store.plans import SignedPlans, keep_received, signed_in
from ..stored import Status, Stored
from ..verdicts import check
from ..verification import verify
from ..withheld import withheld
from .bundle import EXPORT_AGAIN, Member, unpack

NOTHING = "Nothing was imported."
Show = Callable[[Stored], object]


class ImportedRun(Record):
    id: str
    title: str
    status: Status
    signer: Signer
    new: bool = Field(description="False if this very result was stored here already.")


class Imported(Record):
    runs: list[ImportedRun]
    missing: list[str] = Field(description="Runs that an imported result names, and that are not here.")


@dataclass(frozen=True)
class Verified:
    """All that is needed to store a result, so that thousands need not stay in memory."""

    member: Member
    run: ImportedRun
    digest: bytes
    target: Path
    parts: list[str]


def import_bundles(files: Sequence[Path], show: Show) -> Imported:
    """`show` makes a result's report. A result that it cannot show is refused."""
    check_writable("results", "plans")
    with locked(folder() / "import.lock"), ExitStack() as cleanup:
        scratch = IMPORTS.draft(folder() / IMPORTS.place)
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        stored = {store.id_of(path): path for path in store.stored()}
        members = [member for file in files for member in unpack(file, scratch)]
        results: dict[str, Verified] = {}
        for member in (each for each in members if each.section == "results"):
            found = _verified(member, stored, show)
            if (first := results.setdefault(found.run.id, found)).digest != found.digest:
                raise _id_taken(member, found.run.id, first.member.name)
        plans = [_checked_plans(each, results) for each in members if each.section == "plans"]
        _store_all([each for each in results.values() if each.run.new], plans)
    named = {run for each in results.values() for run in each.parts}
    return Imported(runs=[each.run for each in results.values()], missing=sorted(named - {*stored, *results}))


def _verified(member: Member, stored: dict[str, Path], show: Show) -> Verified:
    try:
        outcome = verify(member.copy)
        failed = next((each for each in outcome.checks if not each.passed), None)
        if failed or not outcome.signer:
            raise _not_verified(member, failed.text if failed else "", edited=outcome.signer is None)
        document = store.read_document(member.copy)
        result = store.parsed(document, member.copy)
        store.check_id(result, member.copy)
    except ClientError as error:
        error.message = f"{error.message.replace(str(member.copy), member.name)} {NOTHING}"
        raise
    if not (shown := check("report", _problems_in_showing(result, show), "")).passed:
        raise _not_verified(member, f"{shown.text} {NOTHING}", edited=False)
    run_id, digest = result.run.id, _digest(member.copy)
    if run_id in stored and not _holds(stored[run_id], digest):
        raise _id_taken(member, run_id, str(stored[run_id]))
    if run_id not in stored and (other := _confused_with(run_id, stored)):
        raise _id_taken(member, run_id, other)
    run = ImportedRun(
        id=run_id, title=result.title, status=result.status, signer=outcome.signer, new=run_id not in stored
    )
    return Verified(member, run, digest, store.path_for_import(result), result.parts)


def _confused_with(run_id: str, stored: dict[str, Path]) -> str | None:
    """A run under way could not store its result, and one whose id starts this one could no longer be named."""
    if (folder("active") / run_id).exists():
        return "a run that is under way here"
    return next((str(stored[run_id[:end]]) for end in range(1, len(run_id)) if run_id[:end] in stored), None)


def _problems_in_showing(result: Stored, show: Show) -> Iterator[str]:
    """A result that cannot be listed would break `list runs` and `history` for all the others."""
    _ = result.listed_at, result.finding, result.point, show(result)
    yield from ()


def _digest(file: Path) -> bytes:
    """The same for a result and for the copy of it that `export` signed again."""
    document = store.read_document(file)
    signer = document.get("signature") or {}
    return sha256(canonical(withheld(document) | {"signer": signer.get("public_key")})).digest()


def _holds(file: Path, digest: bytes) -> bool:
    try:
        return _digest(file) == digest
    except ClientError:
        return False


def _checked_plans(member: Member, results: dict[str, Verified]) -> SignedPlans:
    plans = signed_in(member.copy)
    owner = plans and results.get(plans.run_id)
    if not (plans and owner and owner.run.signer.public_key == plans.signature.public_key):
        message = f"The plans {member.name} are not as the signer of their result signed them. {NOTHING}"
        raise ClientError("RESULT_EDITED", message, "They were edited, or their result was taken out.", EXPORT_AGAIN)
    return plans


def _store_all(results: list[Verified], plans: list[SignedPlans]) -> None:
    """A result goes in after its plans and its runs, so that a killed import leaves none without them."""
    with ExitStack() as undo:
        for each in plans:
            for file in keep_received(each):
                undo.callback(file.unlink)
        for result in sorted(results, key=lambda each: bool(each.parts)):
            store.write(result.target, store.read_document(result.member.copy))
            undo.callback(result.target.unlink)
        undo.pop_all()


def _not_verified(member: Member, problem: str, *, edited: bool) -> ClientError:
    cause = "It was edited or damaged, or was never signed." if edited else "It was edited and then signed again."
    code = "RESULT_EDITED" if edited else "RESULT_NOT_VERIFIED"
    return ClientError(code, f"{member.name} does not verify. {problem}", cause, EXPORT_AGAIN)


def _id_taken(member: Member, run_id: str, other: str) -> ClientError:
    return ClientError(
        "VALIDATION_RUN_ID_TAKEN",
        f"{member.name} has the id {run_id}, and so does another result: {other}. {NOTHING}",
        "One of the two was edited, or was signed again by someone else.",
        f"Check yours with `benchgate verify {run_id}`, and ask for a bundle without that run.",
        run_id=run_id,
    )
