"""The public keys that this installation trusts: its own, and those added with `signer add`."""

import re

from ..contracts.errors import invalid
from ..contracts.sample import Record
from ..storage.files import damaged_key
from ..storage.names.registry import FileRegistry
from .signing import KEY_PATTERN, own_key

OURSELVES = "this installation"
SIGNERS = FileRegistry(
    kind="signer",
    command="signer add {} KEY",
    files="signers/{}.key",
    pattern=r"[a-z0-9][a-z0-9@._-]{0,59}",
    rule="Use up to 60 letters, digits and dashes.",
    field="signer",
    to_replace="first forget its key: benchgate signer remove {}",
    is_ours=lambda content: len(content) < 100,  # a longer file may be a private key of the user's
)


class Signer(Record):
    name: str | None
    public_key: str
    known: bool

    @property
    def mark(self) -> str | None:
        """Beside a result in a list. This installation's own results have none."""
        return None if self.name == OURSELVES else f"signed by {self.name}" if self.known else "unknown signer"

    def __str__(self) -> str:
        return f"{self.name or 'an unknown signer'} (key {self.public_key[:16]})"


def known() -> list[Signer]:
    named = {name: _public_key(name) for name in SIGNERS.names()}
    return [Signer(name=name, public_key=key, known=True) for name, key in {OURSELVES: own_key(), **named}.items()]


def _public_key(name: str) -> str:
    if not re.fullmatch(KEY_PATTERN, key := SIGNERS.read(name).strip()):
        error = damaged_key(SIGNERS.file(name), "does not hold a signer's public key")
        error.action = f"Run `benchgate signer remove {name}`, and add that signer again."
        raise error
    return key


def signer_of(key: str) -> Signer:
    return next((each for each in known() if each.public_key == key), Signer(name=None, public_key=key, known=False))


def add(name: str, key: str) -> Signer:
    name, key = name.strip().lower(), key.strip().lower()
    if not re.fullmatch(KEY_PATTERN, key):
        action = "Ask its owner for the 64 characters that `benchgate signer list` prints for their installation."
        raise invalid("key", "That is not a signer's public key.", action)
    SIGNERS.add(name, key + "\n", replace=Signer(name=name, public_key=key, known=True) in known())
    return signer_of(key)


def remove(name: str) -> None:
    SIGNERS.remove(name.strip().lower())
