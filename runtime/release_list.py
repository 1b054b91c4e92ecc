"""The releases of an engine's package that lie between two others, according to the user's own package index."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version

from ..contracts.errors import PlatformError, invalid
from ..machine.processes import run_child

MOST_RELEASES = 300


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
    from uv import find_uv_bin

    with TemporaryDirectory() as name:
        wanted, chosen = Path(name, "wanted.in"), Path(name, "chosen.txt")
        wanted.write_text(requirement)
        options = ["--no-deps", "--only-binary", ":all:", "--prerelease", prereleases, "--no-header", "--no-annotate"]
        resolve = ["pip", "compile", wanted, "--output-file", chosen, "--python", sys.executable, *options]
        code, output = run_child([find_uv_bin(), "--no-python-downloads", "--quiet", *resolve], cwd=Path(name))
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
