"""Where benchgate keeps what it makes."""

import os
from pathlib import Path

from ..contracts.errors import PlatformError


def home() -> Path:
    from platformdirs import user_data_path  # a worker imports this module, and may not have that package

    chosen = os.environ.get("BENCHGATE_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("benchgate")


def folder(*names: str) -> Path:
    """A folder under the home, made on first use."""
    path = home().joinpath(*names)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "BENCHGATE_HOME names a file, a read-only folder or a full disk."
        raise unusable(f"Cannot create {path}: {error.strerror}.", cause) from error
    return path


def check_writable(*names: str) -> None:
    """Refuse a home that is read-only, or one of these folders in it."""
    for name in ("", *names):
        if not os.access(path := folder(name), os.R_OK | os.W_OK | os.X_OK):
            raise unusable(f"Cannot write to {path}.")


def unusable(message: str, cause: str = "The home is read-only, or belongs to another user.") -> PlatformError:
    action = "Use a folder of your own on a local disk: export BENCHGATE_HOME=/var/tmp/benchgate-$USER"
    return PlatformError("HOME_UNUSABLE", message, cause, action)
