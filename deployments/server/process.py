"""The local Prefect server's process: loopback only, behind a password, and gone once it is idle."""

import gc
import json
import os
import shutil
import socket
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...storage.files import locked, write_atomically
from . import credentials, idle_seconds, machine_id, server_file

if TYPE_CHECKING:
    import uvicorn

RETENTION_DAYS = float(os.environ.get("BENCHGATE_SERVER_RETENTION_DAYS") or 30)


def main() -> None:
    gc.set_threshold(100_000)  # it starts seconds sooner
    with locked(server_file("alive.lock")), _listen() as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        os.environ.update(_settings(url))
        _discard_unfinished_database()
        import uvicorn
        from prefect.server.api.server import create_app

        from .retries import retrying_while_busy

        config = uvicorn.Config(
            retrying_while_busy(create_app(final=True)), log_level="warning", timeout_graceful_shutdown=3
        )
        server = uvicorn.Server(config)
        threading.Thread(target=_announce_then_retire, args=(server, url), daemon=True).start()
        server.run([listener])
        os._exit(0)  # Prefect's background threads would keep the process alive


def _listen() -> socket.socket:
    """On the same port as last time if that is free, so that bookmarks keep working."""
    try:
        listener = socket.create_server(("127.0.0.1", int(server_file("port").read_text())))
    except (OSError, ValueError):
        listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    write_atomically(server_file("port"), str(listener.getsockname()[1]))
    return listener


def _discard_unfinished_database() -> None:
    """Prefect cannot resume migrations that were cut short. A database that has never served holds nothing."""
    if server_file("unfinished").exists():
        shutil.rmtree(server_file("ui"), ignore_errors=True)
        for file in server_file(".").glob("prefect.db*"):
            file.unlink()
    if not server_file("prefect.db").exists():
        server_file("unfinished").touch()


def _settings(url: str) -> dict[str, str]:
    return {
        "PREFECT_HOME": str(server_file(".")),
        "PREFECT_PROFILES_PATH": str(server_file("profiles.toml")),
        "PREFECT_API_URL": f"{url}/api",
        "PREFECT_API_AUTH_STRING": credentials(),
        "PREFECT_SERVER_API_AUTH_STRING": credentials(),
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(round(max(1, RETENTION_DAYS) * 86_400)),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(server_file("ui")),
        "DO_NOT_TRACK": "1",
    }


def _announce_then_retire(server: "uvicorn.Server", url: str) -> None:
    address, users = server_file("address.json"), server_file("users.lock")
    while not server.started:
        time.sleep(0.02)
    server_file("unfinished").unlink(missing_ok=True)
    write_atomically(server_file("machine"), f"{os.getpid()} {machine_id()}")
    write_atomically(address, json.dumps({"url": url, "pid": os.getpid()}))
    with suppress(FileNotFoundError):  # the home folder was deleted
        _wait_until_idle(server, users, address)
    server.should_exit = True


def _wait_until_idle(server: "uvicorn.Server", users: Path, address: Path) -> None:
    last_used, requests = time.monotonic(), 0
    while address.exists():
        time.sleep(1)
        if address.exists():
            _report_killed_runs()
        with locked(users, wait=False) as unused:
            if not unused or server.server_state.total_requests != requests:
                last_used, requests = time.monotonic(), server.server_state.total_requests
            elif time.monotonic() - last_used > idle_seconds():
                address.unlink()  # under the lock, so that nobody takes up a server that is leaving


def _report_killed_runs() -> None:
    from ...runtime.jobs.publish import report_killed_runs

    try:
        report_killed_runs()
    except Exception:  # this thread must live on, or the server would never retire
        traceback.print_exc()


if __name__ == "__main__":
    main()
