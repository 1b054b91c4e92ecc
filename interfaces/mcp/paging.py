"""Cut a long reply or resource into pages, so that none passes 25,000 tokens.

The first page is the document itself, with its longest lists, mappings and texts cut short. Each later page has
`additions`: what to append, and the keys that lead to where.
"""

import json
import secrets
from collections.abc import Iterator
from string import ascii_letters
from typing import Any

from ...contracts.errors import invalid

PAGE_TOKENS = 23_000  # which leaves room for what a page says of itself
FIELD_TOKENS = 40  # the least that a field's value is given: any number fits
MOST_KEPT = 8
LETTERS = f"{ascii_letters} ".encode()
Addition = dict[str, Any]

_kept: dict[str, list[list[Addition]]] = {}


def as_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def tokens(value: Any) -> int:
    """More than a model's tokenizer counts: one for two letters, and one for each other byte."""
    content = as_json(value).encode(errors="replace")
    return (len(content) + len(content.translate(None, LETTERS)) + 1) // 2


def first_page(document: dict[str, Any]) -> dict[str, Any]:
    head, additions = _cut(document, PAGE_TOKENS, [])
    if not additions:
        return document
    name = secrets.token_hex(4)
    _kept[name] = list(_packed(additions, PAGE_TOKENS, PAGE_TOKENS))
    for old in list(_kept)[:-MOST_KEPT]:
        _kept.pop(old, None)
    return head | {"paging": _place(name, 1)}


def later_page(cursor: str) -> dict[str, Any]:
    name, _, number = cursor.partition("-")
    if not (number.isdecimal() and 2 <= int(number[:9]) <= len(_kept.get(name, ())) + 1):
        action = f"Repeat the call that gave it. The pages of the last {MOST_KEPT} long replies are kept."
        raise invalid("cursor", f"There is no page {cursor[:40]!r}.", action)
    return {"additions": _kept[name][int(number) - 2], "paging": _place(name, int(number))}


def _place(name: str, number: int) -> dict[str, Any]:
    place: dict[str, Any] = {"page": number, "pages": len(_kept[name]) + 1}
    if number < place["pages"]:
        cursor = f"{name}-{number + 1}"
        place |= {
            "cursor": cursor,
            "next_step": f"This is cut short. For more, call get_page with the cursor {cursor}.",
        }
    return place


def _cut(value: Any, room: int, at: list[str | int]) -> tuple[Any, list[Addition]]:
    """As much of it as fits, and the rest."""
    if not isinstance(value, str | list | dict) or tokens(value) <= room:
        return value, []
    later_room = PAGE_TOKENS - tokens(at) - FIELD_TOKENS
    if isinstance(value, str):
        head, *rest = _slices(value, room, later_room)
        return head, [{"at": at, "add": each} for each in rest]
    if isinstance(value, dict) and (spare := room - tokens(list(value)) - FIELD_TOKENS * len(value)) > room / 2:
        fields, additions = dict.fromkeys(value), []
        for done, key in enumerate(sorted(value, key=lambda key: tokens(value[key]))):
            fields[key], more = _cut(value[key], FIELD_TOKENS + spare // (len(value) - done), [*at, key])
            spare, additions = spare + FIELD_TOKENS - tokens(fields[key]), additions + more
        return fields, additions
    items, inner = [], []
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        head, more = _cut(item, later_room - tokens(key) - FIELD_TOKENS, [*at, key])
        items.append((key, head) if isinstance(value, dict) else head)
        inner += more
    head, *rest = map(type(value), _packed(items, room, later_room))
    return head, [*({"at": at, "add": each} for each in rest), *inner]


def _packed(items: list[Any], room: int, later_room: int) -> Iterator[list[Any]]:
    batch: list[Any] = []
    for item in items:
        if (size := tokens(item) + 1) > room:
            yield batch
            batch, room = [], later_room
        batch.append(item)
        room -= size
    yield batch


def _slices(text: str, room: int, later_room: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        length = 2 * room
        while (size := tokens(text[start : start + length])) > room:
            length = min(length - 1, length * room // size)
        yield text[start : start + length]
        start, room = start + length, later_room
