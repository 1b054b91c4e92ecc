"""Sign a document with this installation's Ed25519 key, and check a signature."""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from ..contracts.sample import Record
from ..storage.files import stored_secret
from ..storage.home import folder

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KEY_PATTERN = r"^[0-9a-f]{64}$"


class Signature(Record):
    algorithm: Literal["ed25519"] = "ed25519"
    public_key: str = Field(pattern=KEY_PATTERN)
    value: str = Field(description="In base64, over the rest of the document in canonical form.")


def own_key() -> str:
    return _private_key().public_key().public_bytes_raw().hex()


def sign(document: Mapping[str, Any]) -> Signature:
    return Signature(public_key=own_key(), value=b64encode(_private_key().sign(canonical(document))).decode())


def is_intact(document: Mapping[str, Any]) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        signature = Signature.model_validate(document.get("signature"))
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signature.public_key))
        key.verify(b64decode(signature.value, validate=True), canonical(document))
    except (InvalidSignature, ValueError):
        return False
    return True


def canonical(document: Mapping[str, Any]) -> bytes:
    """The bytes that are signed. They ignore spacing, key order and 1.0 for 1, so a reformatted file still verifies."""
    text = json.dumps({name: value for name, value in document.items() if name != "signature"})
    plain = json.loads(text, parse_float=lambda digits: int(n) if (n := float(digits)).is_integer() else n)
    return json.dumps(plain, sort_keys=True, separators=(",", ":")).encode()


def _private_key() -> "Ed25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    secret = stored_secret(folder("keys") / "signing")
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(secret.encode()).digest())
