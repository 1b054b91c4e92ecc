"""The two servers that the MySQL platform is tested on."""

import os

import pytest

from benchgate.contracts.errors import PlatformError
from benchgate.platforms.mysql.server import find_server

KINDS = ["mysql", "mariadb"]


def require_server(kind):
    """Without it the test is skipped, except in CI."""
    try:
        find_server(kind)
    except PlatformError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{error.message} {error.action}")
