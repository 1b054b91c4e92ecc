"""In the docs, each link leads somewhere, each command is one that benchgate takes, and no page is stale."""

import re
import runpy
import shlex
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from benchgate.interfaces.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"(?m)(?:^ *|\$ |\| |&& )(?:\S*bin/)?benchgate (.*)")


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    parsed = tokens(page)
    headings = [parsed[n + 1].content for n, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    if url.fragment and target.suffix == ".md":
        return target.exists() and unquote(url.fragment) in anchors(target)
    return target.exists()


def broken_links(page):
    links = [each.attrGet("href") or each.attrGet("src") for token in tokens(page) for each in token.children or ()]
    return [link for link in links if link and not resolves(page, link)]


@pytest.mark.parametrize("path", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(path):
    assert broken_links(path) == []


def commands(page):
    """The words after `benchgate` in each line of a shell block, up to a redirection or the next command."""
    for block in (each for each in tokens(page) if each.type == "fence" and each.info in ("sh", "console", "yaml")):
        for line in COMMAND.findall(block.content.replace("\\\n", " ")):
            words = takewhile(lambda word: word not in (">", "|", "&", "&&", "||"), shlex.split(line, comments=True))
            yield [word for word in words if word not in ("$large", "$@")]


@pytest.mark.parametrize("path", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_every_command_has_known_options_and_its_required_arguments(path):
    for words in commands(path):
        assert app.parse_args(words, exit_on_error=False)[0], words


def test_the_pages_of_commands_and_request_fields_are_those_of_the_code():
    for page, text in runpy.run_path(str(ROOT / "bin" / "write-reference.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, f"{page.name} is stale. Run: .venv/bin/python -P bin/write-reference.py"


def test_the_index_leads_to_every_page():
    index = (ROOT / "docs" / "README.md").read_text("utf-8")
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in (ROOT / "docs").glob("*/*.md")]
    assert [page for page in pages if f"]({page})" not in index] == []


def test_a_missing_file_heading_or_image_is_found(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "# Options of `run`\n\n```sh\n# comment\n```\n\n"
        "[a](#options-of-run) [b](page.md#comment) [c](gone.md) ![d](gone.png) [e](https://example.org/x)\n"
    )
    assert broken_links(page) == ["page.md#comment", "gone.md", "gone.png"]
