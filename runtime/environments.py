"""Another release of an embedded engine, in a cached Python environment of its own."""

import sys
from collections.abc import Callable
from importlib.metadata import distributions, version
from pathlib import Path

from ..contracts.errors import PlatformError
from ..machine.processes import run_child
from ..platforms.engine import Engine
from ..storage.caches import ENVIRONMENTS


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
    from uv import find_uv_bin

    wanted, others = f"{engine.versioned}=={release}", [name for name in engine.packages if name != engine.versioned]
    install = ["pip", "install", "--python", _python(folder), "--only-binary", ":all:", "--compile-bytecode"]
    pinned = [wanted, f"pyarrow=={version('pyarrow')}"]
    commands = [["venv", "--allow-existing", "--python", sys.executable, folder], [*install, *pinned, *others]]
    if core:  # first, or the newest core would be installed, whatever the release
        commands.insert(1, [*install, "--resolution", "lowest-direct", *pinned, *core])
    for command in commands:
        code, output = run_child([find_uv_bin(), "--no-python-downloads", "--quiet", *command], cwd=folder.parent)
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
