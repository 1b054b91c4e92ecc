"""Separate an agent's answer from its reasoning and its working."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from ..records import Case

REASONING_TAG = re.compile(r"(?i)<(/?)(?:think|thinking|reasoning)(?:\s[^<>]{0,200})?>")
NO_ANSWER_FOLLOWS = r"based|found|taken|supported|derived|given|stated|from|in the|correct|right|clear|obvious|not"
MARKER = re.compile(
    rf"""(?imx)
      (?P<boxed> \\(?:boxed|fbox) \s{{0,3}} \{{ )
    | (?P<tagged> <answer> )
    | ^[ ]{{0,3}} \#\#\#\# (?= [^\n#]{{1,200}} \s* \Z | [-$\d,./ ]{{0,40}} \d [ ]* $ )     # otherwise it is a heading
    | \b final [ ] answer [*_ ]{{0,4}} [-=\u2013\u2014] [ ]
    | (?: \b answer | 答案 | 答え | 정답 ) [*_ ]{{0,4}} [:\uff1a]
    | ^[#*_ ]{{0,8}} (?:final[ ])? answer [*_ ]{{0,4}} $
    | \b (?:the|my|final) [ ] (?:(?:final|correct|right|best)[ ])? answer [ ] is \b (?![ ](?:{NO_ANSWER_FOLLOWS})\b) :?
    """
)
REASON = re.compile(r"(?<=\S) because\b|(?<=\d)[*_]{0,2}\. +(?=[A-Z])")
FALSE_MARKER = re.compile(r"(?i)\b(?:(?:incorrect|wrong|other|tempting|not the)|(?:if|whether) the) answer\b")
ANSWER_KEY = re.compile(r"""(?i)(?:["'`]|(?<=[{,])\s{0,9}(?=\w+:\s*["']))(?:final[_ ]?)?answer["'`]?\s*:""")
OBJECT_START = re.compile(r"""\{\s*(?:["'][\w ]{1,40}["']|[a-z_]{2,40})\s*:""")
# Models seldom double the backslashes of LaTeX, and JSON reads the start of \frac or \times as a control character.
LATEX_ESCAPE = re.compile(r"""(\\\\)|\\(?=[bf][a-z]|t(?:imes|ext|frac|heta|an\b)|right|neq|[^"'/bfnrtu])""")
LONGEST_REPAIRED = 5000


class Final(NamedTuple):
    text: str  # what the answer marks as final, or else all of it
    whole: str

    @property
    def is_marked(self) -> bool:
        return self.text != self.whole


class Marked(NamedTuple):
    text: str
    start: int  # of the marker
    end: int


def without_reasoning(reply: str) -> str:
    """Reasoning that never ends runs to the end. An end tag alone means that the chat template opened it."""
    kept, depth, position = [], 0, 0
    for tag in REASONING_TAG.finditer(reply):
        if not tag[1]:
            kept += [] if depth else [reply[position : tag.start()]]
            depth += 1
        elif depth:
            depth -= 1
        else:
            kept = []
        position = tag.end()
    return "\n".join(kept if depth else [*kept, reply[position:]]).strip()


def answer_in(case: Case, reply: str) -> str:
    """What every evaluator is given: the reply without its reasoning, and of a JSON object only the field `answer`."""
    text = without_reasoning(reply)
    start = OBJECT_START.search(text)
    if not start or any(map(ANSWER_KEY.search, case.expected)):
        return text
    found = _answer_field(LATEX_ESCAPE.sub(lambda each: each[1] or "\\\\", text[start.start() :]))
    return text if found is None else found


def final_answer(case: Case, answer: str) -> Final:
    """A copy of the question is left out: it may hold the answer, and gives none."""
    if answer in case.expected:
        return Final(answer, answer)
    if len(case.question.split()) > 2 or answer == case.question:
        answer = answer.replace(case.question, "\n")
    answer = FALSE_MARKER.sub(lambda each: f"{each[0]}s", answer).strip() if marked(answer) else answer.strip()
    return Final(marked_text(answer, case), answer)


def marked_text(answer: str, case: Case | None = None) -> str:
    """All of the answer if it has no marker. A marker does not count if it is part of the case itself."""
    if not (mark := marked(answer)) or (case and any(map(MARKER.search, (*case.expected, *case.wrong)))):
        return answer
    is_quoted = case and answer[max(0, mark.start - 20) : mark.end + len(mark.text)] in case.passage
    return answer if is_quoted else mark.text


def marked(answer: str) -> Marked | None:
    """What follows the last marker, such as `Answer:`, `the answer is`, `####` or `\\boxed{`."""
    for marker in reversed(list(MARKER.finditer(answer))[-5:]):
        rest = answer[marker.end() :]
        if marker["boxed"]:
            text = _braced(rest)
        elif marker["tagged"]:
            text = re.split(r"(?i)</answer>", rest, maxsplit=1)[0]
        else:
            line, _, below = rest.partition("\n")
            continues = not line.strip("*_$\\[ \r") or line.rstrip("*_ \r").endswith(":")
            text = f"{line} {_first_paragraph(below)}" if continues else REASON.split(line, maxsplit=1)[0]
        if text := text.strip().strip("*_").strip():
            return Marked(text, marker.start(), marker.end())
    return None


def _answer_field(text: str) -> str | None:
    """Of broken JSON only the last such field is repaired, so that a stray quote before it does no harm."""
    if not (keys := list(ANSWER_KEY.finditer(text))):
        return None
    with suppress(ValueError, RecursionError):
        fields, end = json.JSONDecoder(strict=False, parse_float=str).raw_decode(text)
        named = [value for name, value in fields.items() if ANSWER_KEY.match(f'"{name}":')]
        if named and end > keys[-1].end():
            return _as_text(named[-1])
    import json_repair

    rest = text[keys[-1].end() :][:LONGEST_REPAIRED]
    with suppress(ValueError, RecursionError):
        repaired = json_repair.loads('{"answer":' + re.split(r"\}\s*```", rest, maxsplit=1)[0])
        fields = repaired[0] if isinstance(repaired, list) and repaired else repaired
        return _as_text(fields.get("answer")) if isinstance(fields, dict) else None
    return None


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _first_paragraph(text: str) -> str:
    return text.strip().partition("\n\n")[0]


def _braced(text: str) -> str:
    depth = 1
    for brace in re.finditer(r"[{}]", text):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return text[: brace.start()]
    return text
