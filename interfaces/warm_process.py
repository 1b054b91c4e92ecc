"""The warm process: import what commands need, then run each command in a fork."""

import atexit
import gc
import json
import os
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from ..deployments.api import keep_prefect_home_untouched
from ..deployments.server import server_file
from ..deployments.server.forks import fork_for_callers
from . import cli

# Nothing here may import Polars, which starts a thread that a fork would lack.
PACKAGES = ("benchgate.flows", "benchgate.interfaces.cli", "benchgate.reports", "benchgate.sql")
MODULES = (
    *(
        "benchgate.deployments.detached",
        "benchgate.results.kinds",
        "benchgate.workloads.benchmark",
        "benchgate.workloads.data.conversion",
    ),
    *("benchgate.reference.tpch.benchmark", "sqlglot.dialects.duckdb", "sqlglot.dialects.postgres"),
    *("prefect.utilities.visualization", "cryptography.hazmat.primitives.asymmetric.ed25519"),
    *("prefect.flow_engine", "prefect.task_engine", "fastapi.encoders", "anyio._backends._asyncio", "httpcore"),
    *("pyarrow.compute", "pyarrow.dataset", "pyarrow.parquet", "pandas", "rich.progress"),
)


def main() -> None:
    (state, began), code = json.load(sys.stdin), 1

    @atexit.register  # first, so that it runs last: it spares a fork the freeing of all that was imported
    def leave() -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(code)

    cli.prepare_imports()
    keep_prefect_home_untouched()
    inside = [
        each.name for name in PACKAGES for each in pkgutil.walk_packages(import_module(name).__path__, f"{name}.")
    ]
    for name in (*inside, *MODULES):
        with suppress(ModuleNotFoundError):
            import_module(name)
    from prefect.logging.configuration import ensure_logging_setup
    from prefect.settings import PREFECT_PROFILES_PATH

    ensure_logging_setup()
    profiles = [Path(PREFECT_PROFILES_PATH.value()).absolute(), Path.home() / ".prefect" / "profiles.toml"]
    os.chdir(server_file("."))
    gc.freeze()
    function = fork_for_callers(state, began, list(map(str, profiles)))
    keep_prefect_home_untouched()
    code = pkgutil.resolve_name(function)() or 0


if __name__ == "__main__":
    main()
