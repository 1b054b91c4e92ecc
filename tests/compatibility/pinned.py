"""The pinned releases, and the rule that later code is held to: it may add, and may not remove or change."""

import json
import math
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import in_process
from release_home import HOME


@dataclass(frozen=True)
class Release:
    folder: Path

    def __str__(self):
        return self.folder.name

    def pinned(self, name):
        return json.loads((self.folder / f"{name}.json").read_text(encoding="utf-8"))

    def restore_home(self, home):
        shutil.copytree(self.folder / "home", home, dirs_exist_ok=True)
        for registered in (*home.glob("agents/*.*"), *home.glob("workloads/*")):  # these hold absolute paths
            registered.write_text(registered.read_text().replace(str(HOME), str(home)))


RELEASES = [Release(file.parent) for file in sorted(Path(__file__).parent.glob("*/results.json"))]
# What a release got wrong: a hint that was not true, and a registered value that it showed to others.
CORRECTED = {
    "/tool check_workload/read only: was True, is False",
    "/document/entries/1/details/platform/registered/environment/FERRY_MODE: was 'quick', is '***'",
}


def cases(name):
    """Each release with each key of one of its files."""
    return [(release, key) for release in RELEASES for key in release.pinned(name)]


def benchgate(*words):
    """Exit code, standard output and standard error of the installed command."""
    with patch.dict(os.environ, COLUMNS="400", NO_COLOR="1", TTY_COMPATIBLE="0"):
        done = in_process.call(*words)
    return done.returncode, done.stdout, done.stderr


def benchgate_json(*words):
    exit_code, out, err = benchgate(*words, "--json")
    assert exit_code == 0, out + err
    return json.loads(out)


def at_least(items):
    """Later code may have more of these, in any order. None stands for all that there could be."""
    return {"at least": None if items is None else list(items)}


def at_most(items):
    """Later code may have fewer of these, such as required arguments."""
    return {"at most": sorted(items)}


def starting_with(items):
    """Later code may have more after these, such as positional arguments."""
    return {"starting with": list(items)}


def differences(pinned, found, where=""):
    """What the release had and this code has not. An object may gain keys; a plain list must stay as it is."""
    match pinned, found:
        case {"at least": _}, {"at least": None}:
            return []
        case {"at least": list(old)}, {"at least": new}:
            lost = [item for item in old if item not in new and all(differences(item, each) for each in new)]
            if lost or len(new) < len(old):
                return [f"{where}: {lost or old} is not within {new}"]
            return []
        case {"at most": old}, {"at most": new}:
            return [f"{where}: {item!r} is new" for item in new if item not in old]
        case {"starting with": old}, {"starting with": new}:
            return differences(old, new[: len(old)], where)
        case dict(), dict():
            gone = [f"{where}/{key} is gone" for key in pinned if key not in found]
            kept = [key for key in pinned if key in found]
            return gone + [each for key in kept for each in differences(pinned[key], found[key], f"{where}/{key}")]
        case list(), list() if len(pinned) == len(found):
            pairs = enumerate(zip(pinned, found, strict=True))
            return [each for index, (old, new) in pairs for each in differences(old, new, f"{where}/{index}")]
        case float(), float() if math.isclose(pinned, found, rel_tol=1e-9):  # the last digits depend on the processor
            return []
    return [] if pinned == found else [f"{where}: was {pinned!r}, is {found!r}"]
