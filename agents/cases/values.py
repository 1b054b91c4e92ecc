"""Read one field's value: a text, a list of answers, or a conversation."""

import ast
import json
import re
import warnings
from contextlib import suppress
from itertools import repeat
from typing import Any

from ..matching.final_answer import marked
from ..matching.tokens import is_number, tokens
from ..records import Message
from .fields import refusal
from .formats import Cell, Pairs, loads

QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{QUOTED})[\s,]*)+\]")  # as pandas writes a list or an array into CSV
TEXT_KEYS = ("text", "value", "aliases", "answer")
ROLES = {"system": "system", "developer": "system", "user": "user", "human": "user"}
ROLES |= dict.fromkeys(("assistant", "ai", "gpt"), "assistant")


def texts(value: Any, where: str) -> list[str]:
    items = [] if value in (None, "") else value if isinstance(value, list) else [value]
    if isinstance(value, Pairs) or any(isinstance(item, list) for item in items):
        raise refusal(f"{where} is neither text nor a list of texts", "Put it in quotes, or name a part as A.B.")
    written = (json.dumps(item) if isinstance(item, bool) else item or "" for item in items)
    return [text.encode(errors="replace").decode().strip() for text in written]


def unpacked(value: Any) -> Any:
    """A list or an object that was written into a cell."""
    if not (isinstance(value, Cell) and (text := value.strip()).startswith(('["', "[{", '{"', "['", "{'", "[['"))):
        return value
    for read in (loads, _printed):
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            found = read(text)
            return value if isinstance(found, Pairs) and found.get(*TEXT_KEYS, "spans", "sentences") is None else found
    return value


def _printed(text: str) -> Any:
    """As pandas prints a list, a dict or an array, and so as Hugging Face exports one to CSV."""

    def content(node: Any) -> Any:
        if isinstance(node, ast.Call) and node.args:  # array([...], dtype=object)
            return content(node.args[0])
        if isinstance(node, ast.Dict):
            return Pairs(zip(map(str, map(content, node.keys)), map(content, node.values), strict=True))
        return list(map(content, node.elts)) if isinstance(node, ast.List) else str(ast.literal_eval(node))

    with warnings.catch_warnings(action="ignore"):
        if PRINTED_LIST.fullmatch(text):  # an array of texts has no commas
            return [ast.literal_eval(item) for item in re.findall(QUOTED, text)]
        return content(ast.parse(text, mode="eval").body)


def answers(value: Any, separator: str | None, where: str = "", worked: bool = True) -> list[str]:
    value = unpacked(value)
    if worked and (annotated := drop_answers(value)) is not None:
        return [", ".join(parts) for parts in annotated]
    if worked and (final := worked_answer(value)):
        return [final[0]]
    if isinstance(value, str) and separator:
        parts = re.split(rf"(?<!\\){re.escape(separator)}", value)
        return texts([part.replace(f"\\{separator}", separator) for part in parts if part.strip()], where)
    found = []
    for item in value if type(value) is list else [value] * bool(value is False or (value and str(value).strip())):
        inner = [each for key, each in item if key.lower() in TEXT_KEYS] if isinstance(item, Pairs) else []
        found += [text for each in inner for text in texts(each, where)] if inner else texts([item], where)
    return found


def drop_answers(value: Any) -> list[list[str]] | None:
    """The parts of each annotator's answer: a number, a date, or spans. None if it is not in a layout of DROP's."""
    value = unpacked(value)
    items = value if type(value) is list else [value]
    if not (items and all(isinstance(item, Pairs) and item.get("spans") is not None for item in items)):
        return None
    spans = items[0].get("spans")
    if items[0].get("number", "date") is None:
        return _flattened_spans(texts(spans, "spans"))
    if isinstance(numbers := items[0].get("number"), list):  # a list for each field, and not an object for each answer
        fields = zip(numbers, items[0].get("date") or repeat(None), spans, strict=False)
    else:
        fields = ((item.get("number"), item.get("date"), item.get("spans")) for item in items)
    found = (texts(number, "number") or texts(spans, "spans") or [_date(date)] for number, date, spans in fields)
    return [parts for parts in found if all(parts)]


def _flattened_spans(spans: list[str]) -> list[list[str]]:
    """Hugging Face puts all annotators' spans in one list. Only a run that repeats shows that they belong together."""
    parts = list(dict.fromkeys(spans))
    repeats = len(spans) > len(parts) and spans == parts * (len(spans) // len(parts))
    return [parts] if repeats else [[each] for each in parts]


def _date(date: Any) -> str:
    parts = [date.get(part) for part in ("day", "month", "year")] if isinstance(date, Pairs) else date
    return " ".join(filter(None, texts(parts, "date")))


def paragraphs(value: Any, where: str) -> list[str]:
    """HotpotQA's have a title and sentences: in pairs, or as two lists."""
    titled = value = unpacked(value)
    if isinstance(value, Pairs) and all(type(value.get(key)) is list for key in ("title", "sentences")):
        titled = [list(each) for each in zip(value.get("title"), value.get("sentences"), strict=False)]
    if type(titled) is list and all(type(each) is list and len(each) == 2 for each in titled):
        return [f"{''.join(texts(title, where))}: {' '.join(texts(sentences, where))}" for title, sentences in titled]
    return answers(value, None, where, False)


def worked_answer(value: Any) -> tuple[str, bool] | None:
    """The end of a worked solution, after `####` or in `\\boxed{}`, and whether it is a number."""
    if not (isinstance(value, str) and ("####" in value or "\\boxed" in value)):
        return None
    final = value.rpartition("####")[2].strip() if "####" in value else (mark := marked(value)) and mark.text
    if not final or "\n" in final:
        return None
    found = [token for token in tokens(final, spelled=False) if token not in "$%"]
    return final, len(found) == 1 and is_number(found[0])


def is_conversation(value: Any) -> bool:
    value = unpacked(value)
    return type(value) is list and bool(value) and all(isinstance(each, Pairs) and each.get("role") for each in value)


def conversation(values: list[Any], separator: str | None, where: str) -> list[Message]:
    """From messages with a role and content, or from the user's turns alone."""
    messages = []
    for value in map(unpacked, values):
        if not isinstance(value, list):
            value = answers(value, separator or ("|" if isinstance(value, Cell) else None), where, False)
        for item in value:
            is_message = isinstance(item, Pairs)
            role = ROLES.get(str(item.get("role", "from")).lower()) if is_message else "user"
            content = "\n".join(answers(item.get("content", "value") if is_message else item, None, where, False))
            if not (role and content):
                action = "Give each turn a role (system, user or assistant) and its content."
                raise refusal(f"{where} has a turn that benchgate cannot read", action)
            messages.append(Message.model_validate({"role": role, "content": content}))
    return messages
