"""Notes that a gate leaves for a later run, sealed so that an edited note counts as no note."""

import hmac
import json
from pathlib import Path
from typing import Any

from .files import stored_secret, write_atomically
from .home import folder


def write_sealed(path: Path, note: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"note": note, "seal": _seal(note)}, indent=1))


def read_sealed(path: Path) -> dict[str, Any] | None:
    try:
        stored = json.loads(path.read_text())
        return stored["note"] if hmac.compare_digest(stored["seal"], _seal(stored["note"])) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _seal(note: dict[str, Any]) -> str:
    key = stored_secret(folder("keys") / "seal")
    return hmac.new(key.encode(), json.dumps(note, sort_keys=True).encode(), "sha256").hexdigest()
