"""Row 105: benchgate leaves Python's imports alone, so every library works as it was installed."""

import json
import re
import subprocess
import sys
import venv
from pathlib import Path

import benchgate
from benchgate.platforms.worker.process import BOOTSTRAP

PACKAGE = Path(benchgate.__file__).parent


def test_105_no_code_touches_the_import_system():
    """As text, so that scripts for other processes count too. Code may only ask which modules are loaded."""
    uses = re.compile(
        r"(?<! in )\bsys\.modules(?!\.values\(\))|meta_path|path_hooks|path_importer_cache|from sys import .*modules"
    )
    folders = [marker.parent for marker in PACKAGE.glob("*/__init__.py") if marker.parent.name != "tests"]
    sources = [*PACKAGE.glob("*.py"), *(file for folder in folders for file in folder.rglob("*.py"))]
    assert PACKAGE / "platforms" / "worker" / "process.py" in sources
    assert [str(file) for file in sources if uses.search(file.read_text())] == []


def test_105_another_python_finds_benchgate_and_nothing_beside_it(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    host = tmp_path / "site" / "benchgate" / "platforms" / "worker" / "host.py"
    host.parent.mkdir(parents=True)
    host.write_text("from importlib.util import find_spec\ndef main(): print(__file__, find_spec('neighbour'))")
    for file in ("site/benchgate/__init__.py", "site/neighbour.py", "neighbour.py"):
        (tmp_path / file).touch()
    command = [tmp_path / "bare" / "bin" / "python", "-c", BOOTSTRAP, tmp_path / "site" / "benchgate"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == f"{host} None\n"


def test_105_importing_pandera_prints_nothing_and_changes_no_variable():
    script = (
        "import json, os, benchgate, polars; before = dict(os.environ); import benchgate.reference.lean_pandera\n"
        "print(json.dumps(sorted(before.items() ^ os.environ.items())))"
    )
    finished = subprocess.run([sys.executable, "-Pc", script], capture_output=True, text=True, check=True)
    assert (json.loads(finished.stdout), finished.stderr) == ([], "")
