"""A private PostgreSQL cluster, made from the programs that are installed on this machine."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from glob import escape
from pathlib import Path

from ...machine.memory import cores as usable_cores
from ...machine.memory import memory_bytes
from ..private_server import FOLDER, Launch, PrivateServer, find_program

USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "usr/local/pgsql/bin",
)
INSTALL = "sudo apt-get install postgresql (on macOS: brew install postgresql)"
USER = "benchgate"


def find_programs() -> Path:
    """The folder that holds initdb and postgres."""
    return find_program("PostgreSQL", "initdb", INSTALL, _places()).parent


def _places() -> Iterator[str]:
    with suppress(OSError, subprocess.SubprocessError):
        if folder := subprocess.check_output(["pg_config", "--bindir"], text=True, timeout=5).strip().lstrip("/"):
            yield escape(folder)
    yield from USUAL_PLACES


def machine_settings() -> dict[str, str]:
    """The usual advice for analytic work on a solid-state disk, sized to this machine. Commits stay durable."""
    megabytes, cores = memory_bytes() // 2**20, usable_cores()
    settings = {
        "listen_addresses": "",
        "shared_buffers": f"{megabytes // 4}MB",
        "effective_cache_size": f"{megabytes * 3 // 4}MB",
        "work_mem": f"{max(4, megabytes // (32 * max(cores, 2)))}MB",
        "maintenance_work_mem": f"{min(2047, megabytes // 16)}MB",
        "max_worker_processes": str(max(8, 2 * cores)),
        "max_parallel_workers": str(max(8, 2 * cores)),
        "max_parallel_workers_per_gather": str(cores - 1),
        "max_parallel_maintenance_workers": str(cores - 1),
        "random_page_cost": "1.1",
        "jit": "off",
        "wal_level": "minimal",
        "max_wal_senders": "0",
        "max_wal_size": "4GB",
    }
    # Containers often have a /dev/shm of 64 MB, which a parallel hash join overflows.
    if Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").total < megabytes * 2**20 // 8:
        settings["dynamic_shared_memory_type"] = "sysv"
    return settings


class Cluster(PrivateServer):
    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        from psycopg import pq

        super().__init__("PostgreSQL", folder)
        settings = {"port": "5432", **machine_settings(), **settings}
        for pool in ("max_worker_processes", "max_parallel_workers"):  # or the pool would cap `threads`
            settings[pool] = str(max(int(settings[pool]), int(settings["max_parallel_workers_per_gather"])))
        self.port = settings["port"]
        programs, data = find_programs(), f"{FOLDER}/data"
        login = [f"--username={USER}", f"--pwfile={FOLDER}/password", "--auth=scram-sha-256"]
        launch = Launch(
            [programs / "postgres", "-D", data, "-k", FOLDER, *(f"--{name}={v}" for name, v in settings.items())],
            initialize=[programs / "initdb", "-D", data, "--locale=C", "--encoding=UTF8", "--no-sync", *login],
            files={"password": self.password},
            environment={name: v for name, v in os.environ.items() if not name.startswith("PG")} | {"LC_ALL": "C"},
            unprivileged=True,  # it refuses to run as root
            clean_stop=signal.SIGINT,
            quick_stop=signal.SIGQUIT,
        )
        self.start(launch, lambda: pq.PGconn.ping(self.conninfo.encode()) == pq.Ping.OK)

    @property
    def conninfo(self) -> str:
        from psycopg.conninfo import make_conninfo

        host = str(self.short_folder)
        return make_conninfo(host=host, port=self.port, user=USER, password=self.password, dbname="postgres")
