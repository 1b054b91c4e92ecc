"""Read DDL clause by clause. sqlglot's parser knows too few of the engines' forms, so only its tokenizer is used.

What is cut from a statement keeps the user's spelling, without comments. So what runs is exactly what was checked.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from sqlglot import Dialect, Tokenizer, TokenType

from ...contracts.tables import folded
from .dumps import as_the_server_gets_it, is_open

# Patterns for `Clause.match`, which sees only ~ between quotes and between brackets.
NAME = r'(?:[\w$]+|"~*")'
QUALIFIED = rf"(?:{NAME} ?\. ?)*{NAME}"
GROUP = r" ?\(~*\)"


@dataclass(frozen=True)
class Clause:
    sql: str = ""  # with one space wherever the user has blanks or comments
    code: str = ""  # as long as `sql`: in lower case, with "~~~" for a quoted name and '~~~' for a text

    def __bool__(self) -> bool:
        return bool(self.sql)

    def __str__(self) -> str:
        return self.sql

    def cut(self, start: int, end: int | None = None) -> "Clause":
        code = self.code[start:end]
        start += len(code) - len(code.lstrip())
        return Clause(self.sql[start : start + len(code.strip())], code.strip())

    @cached_property
    def outer(self) -> str:
        """Its code, with ~ for all that is in brackets."""
        depth, seen = 0, []
        for piece in re.split(r"([()\[\]])", self.code):
            depth -= piece in (")", "]")
            seen.append("~" * len(piece) if depth > 0 else piece)
            depth += piece in ("(", "[")
        return "".join(seen)

    def match(self, pattern: str) -> "list[Clause] | None":
        """The whole clause, and then each of the pattern's groups."""
        found = re.fullmatch(pattern, self.outer)
        return found and [self.cut(*found.span(n)) if found[n] else Clause() for n in range(found.re.groups + 1)]

    def items(self) -> "list[Clause]":
        """Of a list with commas."""
        commas = [at for at, character in enumerate(self.outer) if character == ","]
        pieces = (self.cut(start + 1, end) for start, end in zip([-1, *commas], [*commas, None], strict=True))
        return list(filter(None, pieces))

    def inside(self) -> "Clause":
        """Without the brackets around it, if it has some."""
        return self.cut(1, -1) if self.match(GROUP) else self

    def split_before(self, words: str) -> "list[Clause]":
        """The first piece is what comes before any of the words, and may be empty."""
        starts = [found.start() for found in re.finditer(rf"(?<![\w$])(?:{words})(?![\w$])", self.outer)]
        return [self.cut(start, end) for start, end in zip([0, *starts], [*starts, None], strict=True)]

    @property
    def name(self) -> str:
        """Of a table, a column or an index, as benchgate spells it: without its schema or its quotes."""
        last = self.cut(self.code.rfind(".") + 1)
        is_quoted = last.code.startswith(('"', "'"))
        return folded(last.sql[1:-1].replace(last.sql[-1] * 2, last.sql[-1]) if is_quoted else last.sql)

    @property
    def schema(self) -> str:
        """Of such a name, or nothing."""
        return self.cut(0, max(0, self.code.rfind("."))).name

    def texts(self) -> Iterator[tuple[int, int]]:
        """Where its string literals are."""
        return (found.span() for found in re.finditer(r"'~*'", self.code))

    def with_names_folded(self, names: Collection[str]) -> str:
        """benchgate creates every column in lower case. A function or a type may have a column's name too."""
        sql = self.sql
        for found in reversed(list(re.finditer(rf"{NAME}(?![\w$(])", self.code))):
            if (word := self.cut(*found.span())).name in names:
                sql = sql[: found.start()] + folded(word.sql) + sql[found.end() :]
        return sql


@lru_cache(maxsize=8)
def statements(content: str, dialect: str) -> Sequence[tuple[int, Clause]]:
    """Each with its first line. Raises sqlglot's TokenError for a quote or a comment that does not end."""
    return list(_split(as_the_server_gets_it(re.sub(r"\r\n?", "\n", content), dialect), dialect))


def clause(sql: str, dialect: str) -> Clause:
    return next(_split(sql, dialect))[1]


def _split(content: str, dialect: str) -> Iterator[tuple[int, Clause]]:
    line, sql, code, end = 0, [], [], 0
    for token in _tokenizer_class(dialect)(dialect).tokenize(f"{content}\n;"):
        if token.token_type == TokenType.SEMICOLON and not (token.start < len(content) and is_open("".join(code))):
            if sql:
                yield line, Clause("".join(sql), "".join(code))
            sql, code = [], []
        elif token.start >= end:
            line, gap = line if sql else token.line, " " * bool(sql and token.start > end)
            written, seen = _written_and_seen(content[token.start : token.end + 1], token.token_type)
            sql.append(gap + written)
            code.append(gap + seen)
        end = token.end + 1


@cache
def _tokenizer_class(dialect: str) -> type[Tokenizer]:
    """The usual one takes all that follows a word such as OPTIMIZE for one text."""
    return type("Tokenizer", (Dialect.get_or_raise(dialect).tokenizer_class,), {"COMMANDS": set()})


def _written_and_seen(text: str, kind: TokenType) -> tuple[str, str]:
    if kind == TokenType.IDENTIFIER or kind.name.endswith("STRING"):
        quote = '"' if kind == TokenType.IDENTIFIER else "'"
        return text, quote + "~" * (len(text) - 2) + quote
    text = " ".join(text.split())
    return text, re.sub("[A-Z]+", lambda letters: letters[0].lower(), text)
