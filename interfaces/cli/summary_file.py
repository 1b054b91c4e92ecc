"""`--summary FILE`: the Markdown for a pull request."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.errors import invalid

if TYPE_CHECKING:
    from ...reports.page import Page


def append_summary(file: Path | None, page: "Page | None" = None) -> None:
    """It appends, as $GITHUB_STEP_SUMMARY expects. Without a page, it only checks that the file can be written."""
    from ...reports.render import markdown

    if file:
        try:
            with file.expanduser().open("a", encoding="utf-8") as summary:
                summary.write(f"{markdown.rendered(page)}\n" if page else "")
        except OSError as error:
            raise invalid("summary", f"Cannot write {file}: {error.strerror}.", "Choose another --summary.") from error
