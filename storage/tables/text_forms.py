"""Values of the types that a workload's files hold as text, such as JSON, lists and intervals.

They are read from a driver's objects or from any engine's way of writing them, and written in one form. A list, a
struct or a map is written as JSON. Reading raises ValueError for what the type cannot hold exactly.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import MAX_PREC, Context, Decimal
from math import isfinite
from struct import pack, unpack
from typing import Any, NamedTuple
from uuid import UUID

from ...contracts.tables import Column

MISFITS = (ValueError, TypeError, ArithmeticError, LookupError, AttributeError, RecursionError)
EXACT = Context(prec=MAX_PREC)
SECOND, DAY = 10**6, 86_400 * 10**6
TRUTH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "0": "\0"}
CLOCK = r"([+-]?)(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"
AMOUNT = r"([+-]?\d+(?:\.\d+)?)"
ISO_SPAN = rf"P(?:{AMOUNT}Y)?(?:{AMOUNT}M)?(?:{AMOUNT}W)?(?:{AMOUNT}D)?(?:T(?:{AMOUNT}H)?(?:{AMOUNT}M)?(?:{AMOUNT}S)?)?"
UNITS = {  # the field of an Interval to which each adds, and how much. The first seven are in the order of ISO 8601
    **{"year": (0, 12), "mon": (0, 1), "week": (1, 7), "day": (1, 1), "hour": (2, 3600 * SECOND)},
    **{"min": (2, 60 * SECOND), "sec": (2, SECOND), "millisecond": (2, 1000), "microsecond": (2, 1)},
}


class Interval(NamedTuple):
    months: int
    days: int
    microseconds: int

    @property
    def length(self) -> int:
        """SQL compares intervals by a month of 30 days."""
        return (30 * self.months + self.days) * DAY + self.microseconds

    def __str__(self) -> str:
        seconds, fraction = divmod(abs(self.microseconds), SECOND)
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{f'.{fraction:06}'.rstrip('0.')}"
        calendar = "".join(f"{count} {unit} " for count, unit in zip(self, ("months", "days"), strict=False) if count)
        return f"{calendar}{'-' * (self.microseconds < 0)}{clock}"


class Json(NamedTuple):
    """Tells JSON's null from NULL, and its arrays from lists."""

    value: Any


def stored(value: Any, column: Column, quote: str = '"') -> str:
    """JSON keeps its own text, unless engines would read that differently, as they do a key that comes twice."""
    if column.logical == "json" and isinstance(value, str):
        with suppress(_Repeated):
            _UNIQUE_KEYS.decode(value)
            if "\\u002" not in value:
                return value
    return scalar_text(read(value, column, quote))


def comparable(value: Any, column: Column, *, rounded: bool = False) -> str:
    """The same text for equal values. `rounded` keeps nine digits of each float. What is no such value stays apart."""

    def equal(item: Any) -> Any:
        if isinstance(item, Interval):
            return str(Interval(0, *divmod(item.length, DAY)))
        if isinstance(item, Json):
            return Json(equal(item.value))
        if isinstance(item, dict):
            return {key: equal(item[key]) for key in sorted(item, key=str)}
        if isinstance(item, list):
            return list(map(equal, item))
        if isinstance(item, float) and isfinite(item):
            item = Decimal(f"{item:.9g}" if rounded else repr(item))
        if isinstance(item, Decimal) and item.is_finite():
            item = EXACT.plus(item).normalize(EXACT)
            return Decimal(f"{item:f}") if abs(item.adjusted()) < 100 else item
        return item

    try:
        return scalar_text(equal(read(value, column)))
    except MISFITS:
        return f"{value} (no {column.logical})"


def read(value: Any, column: Column, quote: str = '"') -> Any:
    """`quote` is the one within parentheses: PostgreSQL writes (1,"a b"), and ClickHouse (1,'a b')."""
    if value is None:
        return None
    if not column.parts:
        return _SCALARS[column.logical or column.kind](value, column)
    if isinstance(value, str):
        value = _container(value.strip(), column, quote)
    if column.logical == "list" and isinstance(value, list | tuple):
        return [read(each, column.parts[0], quote) for each in value]
    if column.logical == "map":
        key, item = column.parts
        return {scalar_text(read(k, key)): read(v, item, quote) for k, v in dict(value).items()}
    if column.logical == "list":
        raise ValueError(value)
    if isinstance(value, dict):
        named = {name.lower(): each for name, each in value.items()}
        value = [*(named.pop(part.name, None) for part in column.parts), *named.values()]
    return {part.name: read(each, part, quote) for part, each in zip(column.parts, value, strict=True)}


def scalar_text(value: Any) -> str:
    if isinstance(value, Json | list | dict):
        return _json(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and not isfinite(value):
        value = Decimal(value)
    if isinstance(value, bytes):
        return f"0x{value.hex()}"
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def member(document: str, key: str, *, as_json: bool) -> str | None:
    """Of a JSON object, with all the digits of its numbers."""
    value = _LENIENT.decode(document).get(key)
    return None if value is None else _json(value) if as_json else scalar_text(value)


def interval(value: Any) -> Interval:
    if isinstance(value, timedelta):
        days, rest = divmod(length := value // timedelta(microseconds=1), DAY)
        return Interval(0, days, rest) if length >= 0 else Interval(0, 0, length)
    if isinstance(value, tuple):  # Arrow's, with nanoseconds
        return Interval(value[0], value[1], _whole(Decimal(value[2]) / 1000))
    fields, text = [Decimal(0)] * 3, str(value).strip()
    if iso := re.fullmatch(ISO_SPAN, text):
        text = " ".join(f"{amount} {unit}" for amount, unit in zip(iso.groups(), UNITS, strict=False) if amount)
    part = rf"(?i)\s*(?:{CLOCK}|{AMOUNT}\s*({'|'.join(UNITS)})(?:th|ute|ond)?s?,?)"
    if not text or re.sub(part, "", text):
        raise ValueError(value)
    for sign, hours, minutes, seconds, amount, unit in re.findall(part, text):
        field, factor = UNITS[unit.lower()] if unit else (2, -SECOND if sign == "-" else SECOND)
        fields[field] += factor * (
            Decimal(amount) if unit else int(hours) * 3600 + int(minutes) * 60 + Decimal(seconds or 0)
        )
    return Interval(*map(_whole, fields))


class _Repeated(Exception):
    pass


def _unique(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise _Repeated


def _no_constant(word: str) -> None:
    raise ValueError(word)


_UNIQUE_KEYS = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_no_constant, parse_int=float)
_STRICT = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=_no_constant)
_LENIENT = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, parse_constant=Decimal)
_string = json.JSONEncoder(ensure_ascii=False).encode


def _json(value: Any) -> str:
    if isinstance(value, Json):
        return _json(value.value)
    if isinstance(value, dict):
        return f"{{{','.join(f'{_string(scalar_text(key))}:{_json(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_json, value))}]"
    if value is None or isinstance(value, str | bool):
        return _string(value)
    if isinstance(value, int | float | Decimal) and Decimal(value).is_finite():
        return str(value)
    return _string("".join(f"\\x{byte:02X}" for byte in value) if isinstance(value, bytes) else scalar_text(value))


def _container(text: str, column: Column, quote: str) -> Any:
    """From JSON, or else one level of an engine's own form."""
    with suppress(ValueError):
        found = _LENIENT.decode(text)
        if isinstance(found, list) or (isinstance(found, dict) and column.logical != "list"):
            return _with_json_marked(found, column)
    is_postgres = text[0] == "{" if column.logical == "list" else text[0] == "(" and quote == '"'
    if text[0] + text[-1] not in ("{}", "[]", "()"):
        raise ValueError(text)
    if is_postgres and column.logical == "struct":
        fields = re.findall(r'((?:"(?:[^"\\]|\\.)*"|[^,"])*),', f"{text[1:-1]},", re.DOTALL)
        return [
            re.sub(r'\\(.)|"(")|"', r"\1\2", f[1:-1], flags=re.DOTALL) if f[:1] == '"' else f or None for f in fields
        ]
    items = list(_split(text[1:-1], ",", '"' if is_postgres else "'")) if text[1:-1].strip() else []
    if is_postgres and not column.parts[0].parts and any(item.startswith("{") for item in items):
        raise ValueError(text)  # it has another dimension
    if is_postgres or text[0] != "{":
        return [_unquoted(item, '"' if is_postgres else "'") for item in items]
    pairs = (next(_split(item, ":=", "'")) for item in items)
    return {
        _unquoted(k, "'"): _unquoted(item[len(k) :].strip()[1:].strip(), "'")
        for k, item in zip(pairs, items, strict=True)
    }


def _with_json_marked(found: Any, column: Column) -> Any:
    """Within JSON, a string in the place of a JSON value is that value, and not its text."""
    if found is None or not (column.parts or column.logical == "json"):
        return found
    if column.logical == "json":
        return Json(found)
    fields = {part.name: part for part in column.parts if column.logical == "struct"}
    if isinstance(found, dict):
        return {key: _with_json_marked(v, fields.get(key.lower(), column.parts[-1])) for key, v in found.items()}
    return (
        [_with_json_marked(each, column.parts[0]) for each in found]
        if isinstance(found, list) and not fields
        else found
    )


def _split(text: str, marks: str, quote: str) -> Iterator[str]:
    opening, closing = ("{", "}") if quote == '"' else ("{[(", "}])")
    depth = start = 0
    for token in re.finditer(rf"{quote}(?:[^{quote}\\]|\\.)*{quote}|[][(){{}}{marks}]", text, re.DOTALL):
        depth += (token[0] in opening) - (token[0] in closing)
        if token[0] in marks and not depth:
            yield text[start : token.start()].strip()
            start = token.end()
    yield text[start:].strip()


def _unquoted(item: str, quote: str) -> str | None:
    if not item.startswith(quote):
        return None if item.upper() == "NULL" else item
    escapes = ESCAPES if quote == "'" else {}
    return re.sub(r"\\(.)", lambda found: escapes.get(found[1], found[1]), item[1:-1], flags=re.DOTALL)


def _whole(number: Decimal) -> int:
    if number != int(number):
        raise ValueError(number)
    return int(number)


def _number(value: Any, _: Column) -> Decimal:
    return Decimal(str(value))


def _exact(value: Any, column: Column) -> Decimal | int:
    number = _number(value, column)
    if column.kind != "decimal":
        if not -(most := 2 ** (int(column.kind[-2:]) - 1)) <= number < most:
            raise ValueError(value)
        return _whole(number)
    if not abs(number) < 10 ** (column.size - column.scale):
        raise ValueError(value)
    return Decimal(_whole(number.scaleb(column.scale, EXACT))).scaleb(-column.scale, EXACT)


def _float(value: Any, column: Column) -> float:
    return unpack("f", pack("f", float(value)))[0] if column.size else float(value)


def _moment(value: Any, column: Column) -> date:
    """ClickHouse sends some as a number of days or seconds."""
    if isinstance(value, int):
        value = datetime.fromtimestamp(value * (86_400 if column.kind == "date" else 1), UTC)
    moment = datetime.fromisoformat(text := str(value))
    moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    if re.search(r"\.\d{6}0*[1-9]", text) or (column.kind == "date" and moment.time() != time()):
        raise ValueError(value)
    return moment.date() if column.kind == "date" else moment


def _time(value: Any, _: Column) -> str:
    span = interval(value)
    if not 0 <= span.length < DAY:
        raise ValueError(value)
    return str(span)


def _binary(value: Any, _: Column) -> bytes:
    """As PostgreSQL, MySQL or DuckDB write it."""
    if isinstance(value, bytes):
        return value
    if re.fullmatch(r"(\\x|0x)([0-9a-fA-F]{2})*", value):
        return bytes.fromhex(value[2:])
    return re.sub(
        rb"\\x([0-9A-F]{2})", lambda found: bytes([int(found[1], 16)]), value.encode(errors="surrogateescape")
    )


def _label(value: Any, column: Column) -> str:
    """ClickHouse sends its number."""
    if isinstance(value, int):
        return column.labels[column.codes.index(value)]
    return column.labels[column.labels.index(_text(value, column))]


def _text(value: Any, _: Column) -> str:
    if isinstance(value, dict | list):
        raise TypeError(value)
    return value.decode() if isinstance(value, bytes) else scalar_text(value)


def _document(value: Any, _: Column) -> Json:
    return value if isinstance(value, Json) else Json(_STRICT.decode(value) if isinstance(value, str) else value)


_SCALARS: dict[str, Callable[[Any, Column], Any]] = {
    **dict.fromkeys(("int32", "int64", "decimal"), _exact),
    **dict.fromkeys(("date", "timestamp", "timestamptz"), _moment),
    **{"float64": _float, "text": _text, "json": _document, "numeric": _number},
    **{"time": _time, "binary": _binary, "enum": _label},
    "bool": lambda value, _: TRUTH[str(value).lower()],
    "uuid": lambda value, _: str(UUID(bytes=value) if isinstance(value, bytes) else UUID(str(value).strip())),
    "interval": lambda value, _: interval(value),
}
