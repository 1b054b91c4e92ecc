"""Write into a user's folder without ever replacing or deleting a file of theirs.

Each file that the dashboard writes ends with a digest of its name and content. A file without that, which includes one
that someone has edited or renamed, is not the dashboard's own.
"""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from ...contracts.errors import invalid
from ...storage.files import write_atomically


@dataclass(frozen=True)
class OwnFiles:
    root: Path

    def read(self, name: str) -> str | None:
        """The content of a file that is our own, or else None."""
        if (path := self.root / name).is_symlink() or not path.is_file():
            return None
        content, _, last_line = path.read_bytes().decode(errors="replace").removesuffix("\n").rpartition("\n")
        return content if last_line == _mark(name, content) else None

    def claim(self, name: str) -> str | None:
        """Like `read`, but refuses a file that is someone else's."""
        if (content := self.read(name)) is None and os.path.lexists(path := self.root / name):
            message = f"{path} is in the way. It is not a file as the dashboard wrote it, so it was left alone."
            raise invalid("out", message, "Move or delete that file, or choose another folder.")
        return content

    def write(self, name: str, content: str) -> None:
        if self.claim(name) != content:
            (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, f"{content}\n{_mark(name, content)}\n", durable=False)

    def keep_only(self, folder: str, names: set[str]) -> None:
        for name in self.listing(folder).keys() - names:
            if self.read(name) is not None:
                (self.root / name).unlink()

    def listing(self, folder: str) -> dict[str, int]:
        """The size of each file in a folder, whoever's it is."""
        if not (self.root / folder).is_dir():
            return {}
        with os.scandir(self.root / folder) as files:
            return {f"{folder}/{file.name}": file.stat(follow_symlinks=False).st_size for file in files}

    def size(self, name: str) -> int:
        return (self.root / name).stat().st_size


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _mark(name: str, content: str) -> str:
    text = "Written by benchgate dashboard: " + digest(f"{name}\n{content}".encode())
    return f"<!-- {text} -->" if name.endswith(".html") else f"/* {text} */"
