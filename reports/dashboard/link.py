"""Where `serve` shows its dashboard, so that each flow run in the same home can link to its own page there."""

from pathlib import Path

from ...storage.files import is_locked
from ...storage.home import folder


def lock_file() -> Path:
    """Held by the `serve` that keeps the dashboard."""
    return folder() / "dashboard.lock"


def address_file() -> Path:
    return folder("keys") / "dashboard-address"  # beside the keys, since the address is what lets a browser in


def address() -> str | None:
    """None unless a `serve` is keeping it up to date."""
    return address_file().read_text() if address_file().exists() and is_locked(lock_file()) else None


def link_to(run_id: str) -> str | None:
    return (site := address()) and f"{site}#run?id={run_id}"
