"""A cache in the home. An entry that was edited, cut short, renamed or made from other inputs counts as absent."""

import hashlib
import hmac
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .files import sha256, sha256_of_values, write_atomically
from .home import home
from .ownership import OwnFolders
from .signed_json import hmac_signer, signed_text, verified_entry

Values = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """A signed file. It holds either values that JSON can hold, or bytes."""

    file: Path
    identity: Mapping[str, object] = field(default_factory=dict)  # signed with them, and compared at each lookup

    def read(self) -> Values | None:
        try:
            return self.parse(self.file.read_text())
        except (OSError, ValueError):
            return None

    def write(self, values: Values) -> None:
        write_atomically(self.file, self.text(values))

    def text(self, values: Values) -> str:
        """With `parse`, for an entry that is kept elsewhere, such as in a bucket."""
        return signed_text({**values, **self.identity})

    def parse(self, text: str) -> Values | None:
        values = verified_entry(text)
        return values if values and all(values.get(name) == own for name, own in self.identity.items()) else None

    def read_bytes(self) -> bytes | None:
        try:
            seal, _, content = self.file.read_bytes().partition(b"\n")
        except OSError:
            return None
        return content if hmac.compare_digest(seal, self._seal(content)) else None

    def write_bytes(self, content: bytes) -> None:
        self.file.write_bytes(self._seal(content) + b"\n" + content)

    def of_files(self, files: list[Path], make: Callable[[], Values]) -> Values:
        """What `make` returned when it wrote these files. It is called again unless they are as it left them."""

        def digests() -> list[str | None]:
            return [sha256(file) if file.exists() else None for file in files]

        if not (values := self.read()) or values["files"] != digests():
            self.write(values := make() | {"files": digests()})
        return values

    def _seal(self, content: bytes) -> bytes:
        return hmac_signer()(json.dumps(self.identity) + hashlib.sha256(content).hexdigest()).encode()


@dataclass(frozen=True)
class SignedCache(OwnFolders):
    note: str = "note.json"  # an entry's file in the folder. It may use the entry's `{key}` or `{name}`
    lists_files: bool = False  # its note lists the folder's files, whose names an engine chooses

    def entry(self, folder: Path, *inputs: object, name: object = "") -> Entry:
        """`inputs` are all that the entry depends on."""
        key = sha256_of_values(name, *inputs)
        return Entry(folder / self.note.format(key=key, name=name), {"key": key})

    def build(self, folder: Path, fill: Callable[[Path], object]) -> Path:
        """Have a draft filled, which then replaces the folder whole. Returns where it now is."""
        draft = self.draft(folder)
        try:
            fill(draft)
            return draft.rename(self.vacant(folder))
        finally:
            self.remove(draft)  # half an entry would keep a full disk full

    def clear(self) -> int:
        """Returns the bytes freed."""
        freed = 0
        for own in self.folders():
            freed += self.remove(own)
            with suppress(OSError):
                for emptied in own.parents[: len(own.relative_to(home()).parts) - 1]:
                    emptied.rmdir()
        return freed

    def _own_names(self, root: Path) -> Callable[[str], object]:
        if self.lists_files and (listed := (any_note(root / self.note) or {}).get("files")):
            return lambda name: name == self.note or name in listed or (root / name).is_symlink()
        return super()._own_names(root)


def any_note(file: Path) -> Values | None:
    """What a signed file says, whoever signed it: the home may have a new key."""
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        if (stored := json.loads(file.read_bytes())).keys() == {"note", "seal"} and isinstance(stored["note"], dict):
            return stored["note"]
    return None
