"""Split Markdown into sentences and table cells, each with the text that gives it its context."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ...contracts.errors import invalid

DEEPEST, LONGEST_SENTENCE = 50, 600
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\bvs\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!approx\.)(?<!\bavg\.)(?<!\bgeo\.) ")
ONLY_A_FIGURE = re.compile(r"[~≈<>+-]? ?\d[\d.,]* ?\S{0,7}")
HAS_FIGURE = re.compile(r"(?<![\w.=@-])\d[\d,]*(?:\.\d+)?(?![\d.])")
NAMES_A_SIDE = re.compile(r"(?i)winner|faste(r|st)|platform|engine|database|system|variant")
NAMES_ITS_ROW = re.compile(r"(?i)(query|q|scale( factor)?|sf|version|release|run( id)?|threads|clients)\W*")


@dataclass(frozen=True)
class Passage:
    own: str
    line: int
    around: tuple[str, ...]  # the line that leads in, then the headings, nearest first
    earlier: tuple[str, ...] = ()  # the paragraph's sentences so far, nearest first
    row: str = ""  # of a cell: what names its row
    column: str = ""
    table: str = ""  # the whole header

    @property
    def text(self) -> str:
        return " | ".join(filter(None, (self.row, self.column, self.own)))

    @property
    def start(self) -> int:
        return len(self.text) - len(self.own)


def passages(markdown: str) -> list[Passage]:
    """Code blocks are left out."""
    tokens = MarkdownIt("js-default", {"html": True}).parse(markdown)
    if any(token.level > DEEPEST for token in tokens):
        raise invalid("writeup", f"The text is nested more than {DEEPEST} levels deep.", "Flatten its lists.")
    return list(_blocks(SyntaxTreeNode(tokens).children, ()))


def _blocks(nodes: Sequence[SyntaxTreeNode], outer: tuple[str, ...]) -> Iterator[Passage]:
    headings: dict[str, str] = {}
    lead_in: tuple[str, ...] = ()
    for node in nodes:
        if node.type == "heading":
            headings, lead_in = {tag: text for tag, text in headings.items() if tag < node.tag}, ()
        around = (*lead_in, *reversed(headings.values()), *outer)
        if node.type == "table":
            yield from _cells(node, around)
        elif node.type in ("heading", "paragraph", "html_block"):
            text = _text(node)
            own = [part for each in SENTENCE_END.split(text) for part in textwrap.wrap(each, LONGEST_SENTENCE)]
            for at, sentence in enumerate(own):
                yield Passage(sentence, _line(node), around, tuple(reversed(own[max(0, at - 5) : at])))
            if node.type == "heading":
                headings[node.tag] = text[:LONGEST_SENTENCE]
            elif not text.endswith((".", "!", "?")) or (node.next_sibling and node.next_sibling.type == "table"):
                lead_in = tuple(own[-1:])
            elif not lead_in or lead_in[0].endswith((".", ":")):
                lead_in = ()
        else:
            yield from _blocks(node.children, around)


def _cells(table: SyntaxTreeNode, around: tuple[str, ...]) -> Iterator[Passage]:
    head, *body = (row for part in table.children for row in part.children)
    header = [_text(cell)[:200] for cell in head.children]
    for row in body:
        cells, names, is_past_names = [_text(cell) for cell in row.children], {}, False
        for at, (title, cell) in enumerate(zip(header, cells, strict=True)):
            if NAMES_ITS_ROW.fullmatch(title) or (at == 0 and not ONLY_A_FIGURE.fullmatch(cell)):
                names[at] = f"{title} {cell[:200]}"
            elif HAS_FIGURE.search(cell):
                is_past_names |= at > 0
            elif len(cell.split()) <= 4 and (not is_past_names or NAMES_A_SIDE.fullmatch(title)):
                names[at] = cell[:200]
        for at, (title, cell) in enumerate(zip(header, cells, strict=True)):
            others = " ".join(name for other, name in names.items() if other != at)
            for sentence in SENTENCE_END.split(cell):
                for part in textwrap.wrap(sentence, LONGEST_SENTENCE):
                    yield Passage(part, _line(row), around, (), others, title, "|".join(header))


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def _text(node: SyntaxTreeNode) -> str:
    """Code keeps its backticks, unless it is only a figure."""
    parts = []
    for each in node.walk():
        if each.type == "code_inline":
            parts.append(each.content if ONLY_A_FIGURE.fullmatch(each.content) else f"`{each.content}`")
        elif each.type in ("html_block", "html_inline"):
            parts.append(html.unescape(re.sub(r"<[^<>]*>", " ", each.content)))
        elif each.type in ("text", "softbreak", "hardbreak"):
            parts.append(each.content if each.type == "text" else " ")
    text = re.sub(r"(?<=\d)[\u202f\u2009\u00a0](?=\d{3}\b)", ",", "".join(parts))
    return " ".join(text.translate(str.maketrans("\u2019\u2212\u2013\u2011\u00d7\u03bc", "'---x\u00b5")).split())
