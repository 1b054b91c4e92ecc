"""A private MySQL or MariaDB server, made from the programs that are installed on this machine."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...contracts.errors import PlatformError
from ...machine.memory import memory_bytes
from ..private_server import FOLDER, Launch, PrivateServer, find_program

USUAL_PLACES = (
    *("usr/sbin", "usr/libexec", "usr/bin", "usr/local/mysql/bin"),
    *(f"{brew}/opt/{name}*/bin" for brew in ("opt/homebrew", "usr/local") for name in ("mysql", "mariadb")),
)
INSTALL_MYSQL = "micromamba install -c conda-forge mysql-server (on macOS: brew install mysql)"
INSTALL_MARIADB = "sudo apt-get install mariadb-server (on macOS: brew install mariadb)"
MEGABYTE = 2**20
QUICK_INITIALIZATION = (
    *("--innodb-buffer-pool-size=64M", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0"),
    *("--loose-innodb-redo-log-capacity=32M", "--loose-innodb-log-file-size=16M"),  # each server knows one
)


def find_server(choice: str | None = None) -> Path:
    """Without a choice, MySQL comes first. MariaDB's packages install a mysqld too, which is a link to mariadbd."""
    if choice != "mariadb":
        with suppress(*() if choice else [PlatformError]):
            return find_program("MySQL", "mysqld", INSTALL_MYSQL, USUAL_PLACES, but_not="mariadbd")
    install = INSTALL_MARIADB if choice else f"{INSTALL_MARIADB}. For MySQL itself, run: {INSTALL_MYSQL}"
    return find_program("MariaDB", "mariadbd", install, USUAL_PLACES)


def default_memory_limit() -> int:
    return memory_bytes() // 2


def machine_settings(memory_limit: int, is_mariadb: bool) -> dict[str, str]:
    """Half of the limit is the buffer pool, and the rest is for the queries' own tables. Commits stay durable."""
    for_a_table, for_a_step = memory_limit // 8, min(memory_limit // 64, 64 * MEGABYTE)
    settings = {
        "innodb_buffer_pool_size": memory_limit // 2,
        "tmp_table_size": for_a_table,
        "max_heap_table_size": for_a_table,
        "join_buffer_size": for_a_step,
        "sort_buffer_size": max(for_a_step // 4, 2 * MEGABYTE),
        "innodb_buffer_pool_load_at_startup": "off",  # or a restart would not be cold
        "innodb_buffer_pool_dump_at_shutdown": "off",
        "performance_schema": "off",
        "max_allowed_packet": "1G",
    }
    if is_mariadb:
        settings |= {
            "innodb_log_file_size": "512M",
            "innodb_sort_buffer_size": max(for_a_step // 4, MEGABYTE),
            "aria_pagecache_buffer_size": for_a_table,  # for the temporary tables that outgrow memory
            "query_cache_size": 0,
            "join_cache_level": 8,  # allows a hash join where there is no index
            "join_buffer_space_limit": for_a_table,
        }
    else:
        settings |= {
            "innodb_redo_log_capacity": "512M",
            "innodb_ddl_buffer_size": max(for_a_step // 4, MEGABYTE),
            "temptable_max_ram": 2 * for_a_table,
            "skip_log_bin": "on",
            "mysqlx": "off",
            "tls_version": "",  # or it would spend seconds on making certificates
            "auto_generate_certs": "off",
        }
    return {name: str(value) for name, value in settings.items()}


class Server(PrivateServer):
    def __init__(self, folder: Path, program: Path, memory_limit: int, settings: Mapping[str, str]) -> None:
        is_mariadb = program.name == "mariadbd"
        super().__init__("MariaDB" if is_mariadb else "MySQL", folder)
        private = {
            **{name: f"{FOLDER}/{name}" for name in ("datadir", "socket", "pid_file")},
            **dict.fromkeys(("tmpdir", "secure_file_priv"), f"{FOLDER}/tmp"),
            "skip_networking": "on",
            "local_infile": "on",
        }
        settings = {**private, **machine_settings(memory_limit, is_mariadb), **settings}
        own_file_only = f"--defaults-file={FOLDER}/my.cnf"
        # It follows links to its folder's real path, which may be closed to any other user.
        as_root = ["--user=root"] if os.geteuid() == 0 else []
        if is_mariadb:
            installer = find_program("MariaDB", "mariadb-install-db", INSTALL_MARIADB, _beside(program))
            initialize = [installer, own_file_only, "--auth-root-authentication-method=normal", "--skip-test-db"]
        else:
            initialize = [program, own_file_only, "--initialize-insecure"]
        launch = Launch(
            [program, own_file_only, f"--init-file={FOLDER}/login.sql", *as_root],
            initialize=[*initialize, *QUICK_INITIALIZATION, *as_root],
            files={
                "my.cnf": "[mysqld]\n" + "".join(f"{name} = {_quoted(value)}\n" for name, value in settings.items()),
                "login.sql": f"alter user root@localhost identified by '{self.password}';\n",
                "tmp/empty": "",
            },
            environment={name: v for name, v in os.environ.items() if not name.startswith(("MYSQL", "MARIADB"))},
        )
        self.start(launch, self._answers)

    @property
    def login(self) -> dict[str, Any]:
        place = {"unix_socket": str(self.short_folder / "socket"), "ssl_disabled": True, "local_infile": True}
        return {**place, "user": "root", "password": self.password}

    def _answers(self) -> bool:
        import pymysql

        with suppress(pymysql.OperationalError), pymysql.connect(**self.login):
            return True
        return False


def _beside(program: Path) -> list[str]:
    return [str(program.parents[1] / name).lstrip("/") for name in ("bin", "scripts")]


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
