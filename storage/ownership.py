"""Which files in the home benchgate made. A home may also be a project's folder, so nothing else is ever deleted.

A file is benchgate's if it lies in a folder that benchgate made, and has a name that benchgate gives its files there.
All the evidence is inside that folder, so it holds in a home that was moved or copied.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .home import home

MARKER = ".benchgate"  # a file in the folder. Also the suffix of a folder whose usual name is taken
SUFFIXES = r"(\.(benchgate|draft|scratch|rejected|s3-[0-9a-f]{16}))*"
SCALE = r"sf[0-9.e+-]+"


@dataclass(frozen=True)
class OwnFolders:
    """One kind of folder that benchgate makes in the home."""

    place: str  # its path, with `{}` for a name and `sf{:g}` for a scale
    files: str  # a pattern for the paths within it
    named: str = ""  # a pattern for its own name, where that is stricter than `place`
    unmarked: Callable[[Path], object] = lambda _: False  # whether one that has no marker is benchgate's

    def folder(self, *names: object) -> Path:
        return self.usable(home() / self.place.format(*names))

    def folders(self) -> list[Path]:
        top, *below = self.place.split("/")
        return [found for found in home().glob(top + "/*" * len(below)) if self.owns(found)]

    def owns(self, folder: Path) -> bool:
        """Whether benchgate made this folder. A copy of one in another place is the user's."""
        if not (label := self._label(folder)):
            return False
        try:
            marker = folder / MARKER
            return marker.read_bytes() in (b"", label) if marker.exists() else bool(self.unmarked(folder))
        except OSError:
            return False

    def usable(self, folder: Path) -> Path:
        """The folder if it is free or benchgate's, and otherwise one beside it that is."""
        while not (_is_free(folder) or self.owns(folder)):
            folder = folder.with_name(folder.name + MARKER)
        return folder

    def claim(self, folder: Path, mode: int = 0o777) -> Path:
        """Create and mark a folder that `folder`, `usable` or `vacant` gave, before anything is written in it."""
        folder.mkdir(mode, parents=True, exist_ok=True)
        if _is_free(folder):
            self.mark(folder)
        return folder

    def mark(self, folder: Path) -> None:
        if label := self._label(folder):
            (folder / MARKER).write_bytes(label)

    def vacant(self, folder: Path) -> Path:
        """Remove the folder, to make it afresh. If a user's files stay in it, gives a free place beside it."""
        self.remove(folder)
        return folder if _is_free(folder) else self.vacant(folder.with_name(folder.name + MARKER))

    def draft(self, folder: Path) -> Path:
        """An empty folder beside this one, without what a killed run left there."""
        return self.claim(self.vacant(folder.with_name(f"{folder.name}.draft")))

    def remove(self, folder: Path) -> int:
        """Delete benchgate's files in such a folder, or in a part of one. Follows no link. Returns the bytes freed."""
        root = next(filter(self.owns, (folder, *folder.parents)), None)
        if not root or folder.is_symlink():
            return 0
        is_own_name, sizes = self._own_names(root), []
        walked = [(Path(parent), [*folders, *files]) for parent, folders, files in os.walk(folder, topdown=False)]
        for parent, names in [(folder.parent, [folder.name])] if folder.is_file() else walked:
            for path in (parent / name for name in sorted(names, key=MARKER.__eq__)):  # a killed removal keeps it
                name = re.sub(r"(^|/)\.([^/]+)\.[0-9a-f]{8}$", r"\1\2", str(path.relative_to(root)))  # a cut write
                with suppress(OSError):
                    if (path.is_symlink() or not path.is_dir()) and (name == MARKER or is_own_name(name)):
                        size = path.lstat().st_size
                        path.unlink()
                        sizes.append(size)
        for parent, _ in walked if sizes or root != folder else ():
            with suppress(OSError):
                parent.rmdir()
        return sum(sizes)

    def _own_names(self, root: Path) -> Callable[[str], object]:
        return re.compile(self.files, re.DOTALL).fullmatch

    def _label(self, folder: Path) -> bytes | None:
        """What the folder's marker says, if benchgate keeps one of this kind at that path."""
        root = home()
        if not folder.is_relative_to(root):
            root, folder = Path(os.path.realpath(root)), Path(os.path.realpath(folder.parent), folder.name)
        parts = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
        *above, last = self.place.replace("sf{:g}", SCALE).replace("{}", ".+").split("/")
        patterns = (*above, f"({self.named or last}){SUFFIXES}")
        if len(parts) != len(patterns) or not all(map(re.fullmatch, patterns, parts)):
            return None
        # Without the scale: data that was copied to another is still ours, for the data gate to reject.
        usual = re.sub(f"/{SCALE}(?=/|$)", "/sf", re.sub(f"{SUFFIXES}$", "", "/".join(parts)))
        return os.fsencode(f"Made by benchgate as {usual}\n")


def is_users_file(file: Path, is_ours: Callable[[bytes], object], most: int = -1) -> bool:
    """For a single file in a folder that the user may share. `is_ours` is given its first `most` bytes."""
    try:
        with file.open("rb") as opened:
            return not is_ours(opened.read(most))
    except OSError:
        return os.path.lexists(file) and not file.is_file()


def _is_free(folder: Path) -> bool:
    if not os.path.lexists(folder):
        return True
    with suppress(OSError):
        return not any(folder.iterdir()) and not folder.is_symlink()
    return False
