"""The dashboard that `serve` keeps up to date. It is served over HTTP, as no web page may link to a file on disk."""

import hmac
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..contracts.errors import BenchgateError, invalid
from ..reports.dashboard import link
from ..reports.dashboard.build import build, check_folder, last_change
from ..runtime.jobs.machine_lock import machine_lock
from ..storage.files import locked, stored_secret, write_atomically
from ..storage.home import folder

POLL_SECONDS = 2
STOP_SECONDS = 3  # for a build under way; the next one completes it
log = logging.getLogger(__name__)


@contextmanager
def kept_dashboard(out: Path | None = None, published_at: str | None = None) -> Iterator[str | None]:
    """Yields its address. If another `serve` in this home keeps one already, that one is used."""
    if published_at and not re.fullmatch(r"https?://[^\s@?#()<>]{1,500}", published_at):
        message = "That is not a web address without a password, a query or a fragment."
        raise invalid("dashboard_url", message, "Give one like https://bench.example.org/dashboard/.")
    check_folder(out := out or folder("dashboard"))
    with locked(link.lock_file(), wait=False) as ours, ExitStack() as running:
        if ours:
            address = published_at or running.enter_context(_served(out))
            write_atomically(link.address_file(), address, mode=0o600)
            over = threading.Event()
            keeper = threading.Thread(target=_keep_up_to_date, args=(out, over), daemon=True)
            keeper.start()
            running.callback(keeper.join, STOP_SECONDS)
            running.callback(over.set)
        yield link.address()


def _keep_up_to_date(out: Path, over: threading.Event) -> None:
    """It takes its turn on the machine like a run, so that it never works while a clock runs."""
    built_from = None
    while not over.is_set():
        try:
            if built_from != last_change():
                with machine_lock("the dashboard", lambda _: None):
                    built_from = last_change()
                    build(out)
        except (BenchgateError, OSError) as error:
            log.warning("The dashboard was not brought up to date. %s", error)
        over.wait(POLL_SECONDS)


@contextmanager
def _served(out: Path) -> Iterator[str]:
    """On its earlier port if that is free, so that the links of earlier flow runs still work."""
    secret, earlier = stored_secret(folder("keys") / "dashboard"), 0
    with suppress(OSError, ValueError):
        url = urlsplit(link.address_file().read_text())
        earlier = url.port or 0 if secret in url.path else 0
    handler = partial(_SiteHandler, secret, directory=out)
    try:
        server = ThreadingHTTPServer(("127.0.0.1", earlier), handler)
    except OSError:
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{secret}/index.html"
        finally:
            server.shutdown()


class _SiteHandler(SimpleHTTPRequestHandler):
    """Answers only under a secret path, so that other users of the machine and other sites can read nothing."""

    def __init__(self, secret: str, *arguments: Any, **options: Any) -> None:
        self.prefix = f"/{secret}/"
        super().__init__(*arguments, **options)

    def send_head(self) -> Any:
        if not hmac.compare_digest(self.path[: len(self.prefix)].encode(), self.prefix.encode()):
            return self.send_error(HTTPStatus.NOT_FOUND, explain="Use the address that benchgate serve printed")
        self.path = self.path[len(self.prefix) - 1 :]
        if not (Path(self.directory) / "index.html").exists():
            return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain="It is written once no run is being timed")
        return super().send_head()

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Each line would hold the secret."""
