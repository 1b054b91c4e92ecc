"""Other releases of an embedded engine: which there are, and a cached Python environment for each."""

import sys
from collections.abc import Callable, Sequence
from importlib.metadata import distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version

from ..contracts.errors import PlatformError, invalid
from ..machine.processes import run_child
from ..platforms.engine import Engine
from ..storage.caches import ENVIRONMENTS

MOST_RELEASES = 300


def python_with(engine: type[Engine], release: str, report: Callable[[str], None]) -> str:
    """Naming a release is the user's leave to download it, from their own package index and only as wheels."""
    known = engine.known_releases()
    core = known.core_of(release) if known else []
    folder = ENVIRONMENTS.folder("-".join([str(engine.versioned), release, *core, sys.implementation.cache_tag]))
    if not _is_current(folder):
        report(f"installing {engine.versioned}=={release} from the package index")
        folder = ENVIRONMENTS.build(folder, lambda draft: _install(engine, release, core, draft))
    return str(_python(folder))


def _install(engine: type[Engine], release: str, core: list[str], folder: Path) -> None:
    wanted, others = f"{engine.versioned}=={release}", [name for name in engine.packages if name != engine.versioned]
    install = ["pip", "install", "--python", _python(folder), "--only-binary", ":all:", "--compile-bytecode"]
    pinned = [wanted, f"pyarrow=={version('pyarrow')}"]
    commands = [["venv", "--allow-existing", "--python", sys.executable, folder], [*install, *pinned, *others]]
    if core:  # first, or the newest core would be installed, whatever the release
        commands.insert(1, [*install, "--resolution", "lowest-direct", *pinned, *core])
    for command in commands:
        code, output = _uv(command, folder.parent)
        if code:
            raise PlatformError(
                "PLATFORM_VERSION_UNAVAILABLE",
                f"Could not install {wanted}: {' '.join(output.split())[:400]}",
                "There is no such release for this Python, or the package index cannot be reached.",
                f"See the releases with: pip index versions {engine.versioned}",
            )


def _is_current(folder: Path) -> bool:
    """Its Python may have been removed since. And pyarrow fetches the rows inside the timing, so it must be ours."""
    installed = distributions(name="pyarrow", path=list(map(str, folder.glob("lib/*/site-packages"))))
    return _python(folder).exists() and [each.version for each in installed] == [version("pyarrow")]


def _python(folder: Path) -> Path:
    return folder / "bin" / "python"


def releases_between(package: str, one: str, other: str) -> list[str]:
    """In order from `one` to `other`, which are left out. Only those with a wheel for this Python.

    uv has no command that lists releases. So it is asked for the newest below the last one found, which also makes it
    use the index, and the settings, with which it then installs them.
    """
    low, high = sorted(map(Version, (one, other)))
    prereleases, found = "allow" if low.is_prerelease or high.is_prerelease else "disallow", []
    while release := _newest(f"{package}>{low},<{found[-1] if found else high}", prereleases):
        found.append(release)
        if len(found) > MOST_RELEASES:
            raise invalid("good", f"Over {MOST_RELEASES} releases lie between the two.", "Name two that are closer.")
    return found[::-1] if Version(one) == low else found


def _newest(requirement: str, prereleases: str) -> str | None:
    with TemporaryDirectory() as name:
        wanted, chosen = Path(name, "wanted.in"), Path(name, "chosen.txt")
        wanted.write_text(requirement)
        options = ["--no-deps", "--only-binary", ":all:", "--prerelease", prereleases, "--no-header", "--no-annotate"]
        resolve = ["pip", "compile", wanted, "--output-file", chosen, "--python", sys.executable, *options]
        code, output = _uv(resolve, Path(name))
        if not code:
            return chosen.read_text().partition("==")[2].split()[0]
    if "No solution found" in output:
        return None
    raise PlatformError(
        "PLATFORM_VERSION_UNAVAILABLE",
        f"Could not list the releases {requirement}: {' '.join(output.split())[:400]}",
        "The package index cannot be reached.",
        "Check uv's settings for the index, such as UV_DEFAULT_INDEX, and retry.",
    )


def _uv(arguments: Sequence[object], folder: Path) -> tuple[int, str]:
    from uv import find_uv_bin

    return run_child([find_uv_bin(), "--no-python-downloads", "--quiet", *arguments], cwd=folder)
