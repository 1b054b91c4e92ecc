"""What an agent can read by address."""

from typing import Any

from mcp import types

from ...contracts.errors import unknown
from ...reference.outline import find_outline
from ...results.benchmark.status import LEAST_ITERATIONS
from ...storage.names import plugins
from ..operations import catalog
from ..operations.stored_runs import stored_result
from . import paging

SCHEME = "benchgate://"
JSON = "application/json"
CATALOGS = {
    "platforms": (catalog.platforms, "The engines, and whether each can run here."),
    "benchmarks": (catalog.benchmarks, "The benchmarks."),
    "system": (catalog.system_profile, "This machine, and the largest scale that fits."),
}
TEMPLATES = [
    types.ResourceTemplate(
        uri_template=SCHEME + "results/{run_id}", name="result", description="A stored result.", mime_type=JSON
    ),
    types.ResourceTemplate(
        uri_template=SCHEME + "pages/{cursor}", name="page", description="More of what was cut short.", mime_type=JSON
    ),
]


def listing() -> list[types.Resource]:
    described = {name: description for name, (_, description) in CATALOGS.items()}
    described |= {f"benchmarks/{name}/method": f"How a {name} run goes." for name in plugins.names("benchmark")}
    return [
        types.Resource(uri=SCHEME + name, name=name, description=text, mime_type=JSON)
        for name, text in described.items()
    ]


def read(uri: str) -> str:
    if (cursor := uri.removeprefix(SCHEME + "pages/")) != uri:
        return paging.as_json(paging.later_page(cursor))
    return paging.as_json(paging.first_page(_document(uri)))


def _document(uri: str) -> dict[str, Any]:
    match uri.removeprefix(SCHEME).split("/"):
        case [name] if name in CATALOGS:
            return CATALOGS[name][0]().model_dump(mode="json")
        case ["benchmarks", name, "method"]:
            outline = find_outline(name)
            last = f"a scale of {outline.scales}" if outline.scaled else "parameters that vary in every query"
            needed = f"every gate, all queries, {LEAST_ITERATIONS} iterations or more, and {last}"
            return {"method": outline.method, "a_metric_needs": needed, "label": outline.disclaimer}
        case ["results", run]:
            return stored_result(run).document()
    raise unknown("resource", uri, [*(str(each.uri) for each in listing()), *(t.uri_template for t in TEMPLATES)])
