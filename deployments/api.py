"""Point Prefect at the API that the user has configured, or else at our own server."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from ..contracts.errors import PlatformError
from ..runtime.jobs.journal import log_file
from . import server

FLUSH_SECONDS = 10


@contextmanager
def prefect_api(log: Path | None = None) -> Iterator[server.Server | None]:
    """Yields our own server, if that is the one in use. Prefect's messages go to the log instead of the terminal."""
    keep_prefect_home_untouched()
    adjust_proxies()
    from prefect import settings

    with ExitStack() as stack:
        _log_to(log or log_file("benchgate"))
        if url := settings.PREFECT_API_URL.value():
            _check_reachable(url)
            own = None
        else:
            own = stack.enter_context(server.in_use())
            stack.enter_context(server.kept_alive())
            for_ours = {
                settings.PREFECT_API_URL: own.api_url,
                settings.PREFECT_API_AUTH_STRING: server.credentials(),
                settings.PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False,  # each spares every client a request
                settings.PREFECT_CLIENT_CSRF_SUPPORT_ENABLED: False,
            }
            stack.enter_context(settings.temporary_settings({**for_ours}, restore_defaults=[settings.PREFECT_API_KEY]))
        stack.callback(_flush)
        yield own


def is_unused() -> bool:
    """Whether Prefect can hold nothing yet: no API is configured, and our own server has never started."""
    keep_prefect_home_untouched()
    from prefect.settings import PREFECT_API_URL

    return not PREFECT_API_URL.value() and not server.server_file("prefect.db").exists()


def keep_prefect_home_untouched() -> None:
    """Someone who has never used Prefect gets no ~/.prefect from us."""
    if "PREFECT_HOME" not in os.environ and not (Path.home() / ".prefect").exists():
        os.environ["PREFECT_HOME"] = str(server.server_file("client"))


def adjust_proxies() -> None:
    """No proxy comes between us and loopback. httpx refuses to start beside any SOCKS proxy but version 5."""
    for name, value in list(os.environ.items()):
        if name.lower() in ("all_proxy", "http_proxy", "https_proxy"):
            os.environ[name] = re.sub(r"(?i)^socks(4a?)?://", "socks5://", value)
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if "127.0.0.1" not in direct.split(",") and direct != "*":
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{direct},127.0.0.1".lstrip(",")


def _log_to(log: Path) -> None:
    from prefect.logging.configuration import ensure_logging_setup

    ensure_logging_setup()
    file = logging.FileHandler(log, delay=True)
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    for logger in (logging.getLogger(), logging.getLogger("prefect._internal")):
        for handler in [each for each in logger.handlers if type(each).__module__.startswith("prefect")]:
            logger.removeHandler(handler)
        for handler in [each for each in logger.handlers if each.name == __name__]:
            logger.removeHandler(handler)
            handler.close()
        logger.addHandler(file)
    file.name = __name__
    logging.captureWarnings(True)


def _flush() -> None:
    """Send logs and task states while the server is still there to hear them."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        worker.drain_all(timeout=FLUSH_SECONDS)


def _check_reachable(url: str) -> None:
    from prefect import get_client
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    try:
        with (
            temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client({"timeout": 10}, sync_client=True) as client,
        ):
            client.read_flows(limit=1)
    except Exception as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        problem = f"answered with status {status}" if status else "does not answer"
        raise PlatformError(
            "PREFECT_API_UNREACHABLE",
            f"The configured Prefect API at {urlsplit(url).netloc.rpartition('@')[2]} {problem}.",
            "The server is down, or PREFECT_API_URL, PREFECT_API_KEY or PREFECT_API_AUTH_STRING is wrong.",
            "Correct them, or unset PREFECT_API_URL, here and in your Prefect profile, to use benchgate's own server.",
        ) from error
