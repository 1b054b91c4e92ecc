"""`verify`: check a result's signature, and that its figures follow from its samples and evidence."""

from pathlib import Path
from typing import Any

from ..contracts.errors import ClientError
from ..contracts.sample import Record
from . import kinds, store
from .signers import Signer, signer_of
from .signing import is_intact
from .stored import Status
from .verdicts import Verdict


class Verification(Record):
    """The result's own title, status, verdicts and command are filled in only if every check has passed."""

    verified: bool
    signer: Signer | None
    checks: list[Verdict]
    run_id: str | None = None
    title: str | None = None
    status: Status | None = None
    verdicts: list[Verdict] | None = None
    command: str | None = None


def verify(path: Path, *, known_signer_only: bool = False) -> Verification:
    document = store.read_document(path)
    signer = signer_of(document["signature"]["public_key"]) if is_intact(document) else None
    if signer:
        caveat = "" if signer.known else " Anyone can make a key, so that signer vouches for nothing."
        signature = (signer.known or not known_signer_only, f"Unchanged since it was signed by {signer}.{caveat}")
    elif store.predates_signatures(document):
        signature = (False, "The file has format 1, which is unsigned, so an edit could not be seen.")
    else:
        signature = (False, "The file was changed after it was signed, or its signature was removed.")
    checks = [Verdict(name="signature", passed=signature[0], text=signature[1])]
    try:
        result = store.parsed(document, path)
    except ClientError as error:
        checks.append(Verdict(name="format", passed=False, text=error.message))
        return Verification(verified=False, signer=signer, checks=checks)
    checks += result.checks()
    if not all(each.passed for each in checks):
        return Verification(verified=False, signer=signer, checks=checks)
    claims: dict[str, Any] = {"title": result.title, "status": result.status, "command": result.command}
    derive = getattr(kinds.load(result.kind, "verify"), "derived_verdicts", None)  # from the evidence, if it can be
    claims["verdicts"] = derive(result) if derive else result.verdicts
    return Verification(verified=True, signer=signer, checks=checks, run_id=result.run.id, **claims)
