"""The public keys that this installation trusts: its own, and those added with `signer add`."""

import os
import re
from pathlib import Path

from ..contracts.errors import invalid, unknown
from ..contracts.sample import Record
from ..storage.files import damaged_key, write_atomically
from ..storage.home import folder, home
from .signing import KEY_PATTERN, own_key

OURSELVES = "this installation"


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
    named = {file.stem: _public_key(file) for file in _files()}
    return [Signer(name=name, public_key=key, known=True) for name, key in {OURSELVES: own_key(), **named}.items()]


def _files() -> list[Path]:
    """A longer file is not a signer's key, not even a damaged one. It may be a private key of the user's."""
    return sorted(file for file in home().glob("signers/*.key") if file.is_file() and file.stat().st_size < 100)


def _public_key(file: Path) -> str:
    if not re.fullmatch(KEY_PATTERN, key := file.read_text("ascii", errors="replace").strip()):
        error = damaged_key(file, "does not hold a signer's public key")
        error.action = f"Run `benchgate signer remove {file.stem}`, and add that signer again."
        raise error
    return key


def signer_of(key: str) -> Signer:
    return next((each for each in known() if each.public_key == key), Signer(name=None, public_key=key, known=False))


def add(name: str, key: str) -> Signer:
    name, key = name.strip().lower(), key.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9@._-]{0,59}", name):
        raise invalid("signer", f"{name[:80]!r} cannot be used as a name.", "Use up to 60 letters, digits and dashes.")
    if not re.fullmatch(KEY_PATTERN, key):
        action = "Ask its owner for the 64 characters that `benchgate signer list` prints for their installation."
        raise invalid("key", "That is not a signer's public key.", action)
    if any(each.name == name and each.public_key != key for each in known()):
        raise invalid("signer", f"{name} has another key.", f"Choose another name, or: benchgate signer remove {name}")
    if os.path.lexists(file := folder("signers") / f"{name}.key") and file not in _files():
        raise invalid("signer", f"{file} exists, and is not a signer's key.", "Choose another name.")
    write_atomically(file, key + "\n")
    return signer_of(key)


def remove(name: str) -> None:
    names = [file.stem for file in _files()]
    if (name := name.strip().lower()) not in names:
        raise unknown("signer", name, names)
    (folder("signers") / f"{name}.key").unlink()
