"""The columns that `name=value` folders give to the rows of the files in them."""

from collections.abc import Iterable
from urllib.parse import unquote

from ..contracts.storage import HIVE_NULL


def partition_of(folders: Iterable[str]) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in folders)
    return {_unescaped(key): None if value == HIVE_NULL else _unescaped(value) for key, sign, value in pairs if sign}


def _unescaped(text: str) -> str:
    return unquote(text, errors="backslashreplace")  # by default, all escapes that are not UTF-8 would become one
