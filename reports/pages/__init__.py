"""A module for each kind of result, named after it.

It has `page`. It may have `brief`, a shorter page for the end of a run, and `side_by_side`, for compared results.
"""

from dataclasses import replace
from importlib import import_module

from ...results.stored import Reportable, Stored
from ..page import Fields, Page


def page_of(subject: Reportable, *, brief: bool = False) -> Page:
    if not isinstance(subject, Stored):
        return import_module(f".{subject.shown_by}", __name__).side_by_side(subject)
    pages = import_module(f".{subject.kind}", __name__)
    if brief and hasattr(pages, "brief"):
        return pages.brief(subject.for_reports())
    page = pages.page(subject.for_reports())
    return replace(page, blocks=[Fields({"label": subject.run_label}), *page.blocks]) if subject.run_label else page
