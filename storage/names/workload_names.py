"""How a request names a user's workload: by a registered name, or by a folder if it is made on this machine."""

import os
import re
from pathlib import Path

from ...contracts.errors import unknown
from ...contracts.workload import Folder
from .registry import FileRegistry, fold, installed

WORKLOADS = FileRegistry(  # each file holds a folder's path
    kind="workload",
    command="workload add {} DIR",
    files="workloads/{}.folder",
    built_in=lambda: installed("benchmark"),
    spelling=fold,
    taken_code="VALIDATION_NAME_TAKEN",
)


def name_or_folder(word: str) -> str:
    """For the command line, where a word is a folder if it looks like a path, or is a folder and no known name."""
    if "/" in word or word in (".", "..", "~"):
        return Folder(word)
    return Folder(f"./{word}") if word and not WORKLOADS.known(word) and os.path.isdir(word) else word  # noqa: PTH112


def name_of(path: Path) -> str:
    """What results call a folder. Never the name of an installed benchmark, whose results must not be imitated."""
    name = re.sub(r"[^\w.-]+", "-", path.resolve().name.lower()).strip("-.")[:40] or "workload"
    return f"{name}-workload" if fold(name) in map(fold, installed("benchmark")) else name


def find_name(name: str) -> str:
    if known := WORKLOADS.known(name):
        return known
    error = unknown("benchmark", name, WORKLOADS.all_names())
    if "/" in name:
        error.likely_cause = "A request carries names only, and cannot name a folder."
        error.action = "On the machine that runs it, give the folder a name: benchgate workload add NAME DIR"
    raise error
