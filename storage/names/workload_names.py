"""How a request names a user's workload: by a registered name, or by a folder if it is made on this machine."""

import os
import re
from pathlib import Path

from ...contracts.errors import ClientError, invalid, unknown
from ...contracts.workload import Folder
from ..files import write_atomically
from ..home import folder, home
from . import plugins

NAME = r"[a-z0-9][a-z0-9_-]{0,39}"


def name_or_folder(word: str) -> str:
    """For the command line, where a word is a folder if it looks like a path, or is a folder and no known name."""
    if "/" in word or word in (".", "..", "~"):
        return Folder(word)
    return Folder(f"./{word}") if word and not known_name(word) and os.path.isdir(word) else word  # noqa: PTH112


def name_of(path: Path) -> str:
    """What results call a folder. Never the name of an installed benchmark, whose results must not be imitated."""
    name = re.sub(r"[^\w.-]+", "-", path.resolve().name.lower()).strip("-.")[:40] or "workload"
    return f"{name}-workload" if plugins.fold(name) in map(plugins.fold, plugins.names("benchmark")) else name


def benchmark_names() -> list[str]:
    return [*plugins.names("benchmark"), *registered()]


def known_name(name: str) -> str | None:
    """The installed benchmark or the registered workload of that name, whatever its case and punctuation."""
    return next((known for known in benchmark_names() if plugins.fold(known) == plugins.fold(name)), None)


def find_name(name: str) -> str:
    if known := known_name(name):
        return known
    error = unknown("benchmark", name, benchmark_names())
    if "/" in name:
        error.likely_cause = "A request carries names only, and cannot name a folder."
        error.action = "On the machine that runs it, give the folder a name: benchgate workload add NAME DIR"
    raise error


def registered() -> dict[str, Path]:
    """Each name's folder."""
    entries = sorted((home() / "workloads").glob("*.folder"))
    return {entry.stem: Path(entry.read_text(encoding="utf-8")) for entry in entries}


def check_new_name(name: str, *, replace: bool) -> None:
    if not re.fullmatch(NAME, name):
        raise invalid("name", f"{name[:80]!r} cannot name a workload.", "Use up to 40 letters, digits and dashes.")
    if (taken := known_name(name)) and not (replace and name in registered()):
        way = ", or add --replace" if name in registered() else ""
        cause = "A benchmark or another workload has it."
        raise ClientError("VALIDATION_NAME_TAKEN", f"The name {taken} is taken.", cause, f"Choose another{way}.")


def register(name: str, path: Path) -> None:
    write_atomically(folder("workloads") / f"{name}.folder", str(path.resolve()))


def unregister(name: str) -> None:
    if name not in registered():
        raise unknown("workload", name, registered())
    (folder("workloads") / f"{name}.folder").unlink()
