"""A module for each kind of result, named after it. It has `page`, and `side_by_side` if such results are compared."""

from importlib import import_module

from ...results.stored import Reportable, Stored
from ..page import Page


def page_of(subject: Reportable) -> Page:
    if isinstance(subject, Stored):
        return import_module(f".{subject.kind}", __name__).page(subject.for_reports())
    return import_module(f".{subject.shown_by}", __name__).side_by_side(subject)
