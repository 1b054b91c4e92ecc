"""A run's query plans on their way to another home, signed with the key that signed the run.

At home, plans carry a seal that only that installation can check. A home that imports them also keeps the signed form,
so that it can pass them on.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...contracts.sample import Record
from ...storage.files import write_atomically
from ...storage.home import folder
from ...storage.signed_json import read_signed, write_signed
from ..signing import Signature, is_intact, own_key, sign
from ..stored import Stored


class SignedPlans(Record):
    run_id: str
    plans: dict[str, str]
    signature: Signature

    def belong_to(self, result: Stored) -> bool:
        return result.public_key == self.signature.public_key and result.run.id == self.run_id


def read(file: Path) -> SignedPlans | None:
    """None if the file is missing, damaged or edited."""
    try:
        found = SignedPlans.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return None
    return found if is_intact(found.model_dump()) else None


def to_send(result: Stored) -> dict[str, Any] | None:
    sealed, signed = _files(result.run.id)
    if result.public_key == own_key():
        document = {"run_id": result.run.id, "plans": read_signed(sealed)}
        return {**document, "signature": sign(document).model_dump()} if document["plans"] else None
    received = read(signed)
    return received.model_dump() if received and received.belong_to(result) else None


def keep(received: SignedPlans) -> Iterator[Path]:
    """Yields each file once it is written. Plans that are already here stay as they are."""
    sealed, signed = _files(received.run_id)
    if not sealed.exists():
        write_signed(sealed, received.plans)
        yield sealed
    if not signed.exists():
        write_atomically(signed, json.dumps(received.model_dump()))
        yield signed


def _files(run_id: str) -> tuple[Path, Path]:
    return folder("plans") / f"{run_id}.json", folder("plans") / f"{run_id}.signed.json"
