"""A real PgBouncer in transaction mode."""

import os
import shutil
import socket
from urllib.parse import urlsplit

import psycopg
import pytest

from benchgate.platforms.private_server import FOLDER, Launch, PrivateServer


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def rows(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []


def pgbouncer():
    if not (path := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        assert not os.environ.get("CI"), "CI needs pgbouncer"
        pytest.skip("pgbouncer is not installed")
    return path


def start_pgbouncer(folder, server_port, url, pool_size):
    """It serves the login and the database of `url`, at that port."""
    at = urlsplit(url)
    configuration = f"""[databases]\n{at.path[1:]} = host=127.0.0.1 port={server_port}\n[pgbouncer]
listen_addr = 127.0.0.1\nlisten_port = {at.port}\nunix_socket_dir =\nauth_type = plain\nauth_file = {FOLDER}/users
pool_mode = transaction\ndefault_pool_size = {pool_size}\nserver_round_robin = 1\nlog_connections = 0\n"""
    files = {"pgbouncer.ini": configuration, "users": f'"{at.username}" "{at.password}"\n'}
    pooler = PrivateServer("PgBouncer", folder)
    pooler.start(
        Launch([pgbouncer(), f"{FOLDER}/pgbouncer.ini"], files=files, unprivileged=True),
        lambda: psycopg.pq.PGconn.ping(url.encode()) == psycopg.pq.Ping.OK,
    )
    return pooler
