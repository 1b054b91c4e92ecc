"""Refuse a home that could not take a run's result, before the run does any work."""

from ...results.signing import own_key
from ...storage.home import check_writable
from ...storage.signed_json import hmac_signer


def check_home() -> None:
    check_writable("results", "active", "logs")
    own_key()
    hmac_signer()
