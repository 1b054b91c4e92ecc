"""A profile's report."""

from ...reports.page import Heading, Page
from ...reports.render.result_page import result_page
from ..stored import Rows
from .blocks import profile_blocks
from .record import ProfileResult


def page(result: ProfileResult) -> Page:
    return result_page(result, *([Heading("Operators"), *profile_blocks(result.summary)] if result.summary else ()))


def rows(result: ProfileResult) -> Rows:
    run = {"run": result.run.id, "status": result.status, "query": result.request["query"]}
    return [run | dict(each) for each in (result.summary.operators if result.summary else ())] or [run]
