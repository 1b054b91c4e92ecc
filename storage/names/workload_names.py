"""How a request names a user's workload: by a registered name, or by a folder if it is made on this machine."""

import os
import re
from pathlib import Path

from ...contracts.errors import unknown
from ...contracts.workload import Folder
from .registry import FileRegistry, fold, installed
from .root import folder_under_root, root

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
    """Under `mcp --root`, it may be a `Folder`."""
    if found := WORKLOADS.known(name) or folder_under_root(name):
        return found
    error = unknown("benchmark", name, WORKLOADS.all_names())
    if root():
        error.action += f" Or name a folder under {root()}."
    elif "/" in name:
        error.likely_cause = "A request carries names only, and cannot name a folder."
        error.action = "On the machine that runs it, give the folder a name: benchgate workload add NAME DIR"
        error.action += ". Or start the MCP server as: benchgate mcp --root DIR"
    raise error
