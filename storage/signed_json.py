"""Signed cache entries. One that has been edited is ignored, so that its gate runs again."""

import hmac
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .files import stored_secret, write_atomically
from .home import folder


def write_signed(path: Path, entry: dict[str, Any]) -> None:
    write_atomically(path, signed_text(entry))


def read_signed(path: Path) -> dict[str, Any] | None:
    try:
        return verified_entry(path.read_text())
    except (OSError, ValueError):
        return None


def signed_text(entry: dict[str, Any]) -> str:
    return json.dumps({"note": entry, "seal": _signature(entry)}, indent=1)


def verified_entry(text: str) -> dict[str, Any] | None:
    try:
        stored = json.loads(text)
        return stored["note"] if hmac.compare_digest(stored["seal"], _signature(stored["note"])) else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def signer_name() -> str:
    """Tells this installation's entries from others' in a place that they share."""
    return hmac_signer()("the signer's name")[:12]


def private_digest(*values: Any) -> str:
    """For the part of a cache key that may hold a secret. Every field of a dataclass counts, also a hidden one."""
    return hmac_signer()(json.dumps(values, sort_keys=True, default=vars))


def hmac_signer() -> Callable[[str], str]:
    """A function that signs a text. It reads this installation's key only once."""
    key = stored_secret(folder("keys") / "seal").encode()
    return lambda text: hmac.digest(key, text.encode(), "sha256").hex()


def _signature(entry: dict[str, Any]) -> str:
    return hmac_signer()(json.dumps(entry, sort_keys=True))
