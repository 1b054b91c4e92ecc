"""What an agent can read by address."""

import json

from mcp import types

from ...contracts.errors import unknown
from ...reference.outline import find_outline
from ...results import store
from ...results.benchmark.status import LEAST_ITERATIONS
from ...storage.names import plugins
from ..operations import catalog

SCHEME = "benchgate://"
JSON = "application/json"
CATALOGS = {
    "platforms": (catalog.platforms, "The engines, and whether each can run here."),
    "benchmarks": (catalog.benchmarks, "The benchmarks."),
    "system": (catalog.system_profile, "This machine, and the largest scale that fits."),
}
TEMPLATES = [
    types.ResourceTemplate(
        uri_template=SCHEME + "results/{run_id}", name="result", description="A whole stored result.", mime_type=JSON
    )
]


def listing() -> list[types.Resource]:
    described = {name: description for name, (_, description) in CATALOGS.items()}
    described |= {f"benchmarks/{name}/method": f"How a {name} run goes." for name in plugins.names("benchmark")}
    return [
        types.Resource(uri=SCHEME + name, name=name, description=text, mime_type=JSON)
        for name, text in described.items()
    ]


def read(uri: str) -> str:
    match uri.removeprefix(SCHEME).split("/"):
        case [name] if name in CATALOGS:
            return CATALOGS[name][0]().model_dump_json()
        case ["benchmarks", name, "method"]:
            outline = find_outline(name)
            last = f"a scale of {outline.scales}" if outline.scaled else "parameters that vary in every query"
            needed = f"every gate, all queries, {LEAST_ITERATIONS} iterations or more, and {last}"
            return json.dumps({"method": outline.method, "a_metric_needs": needed, "label": outline.disclaimer})
        case ["results", run]:
            return json.dumps(store.read(store.find(run)).document())
    raise unknown("resource", uri, [*(str(each.uri) for each in listing()), *(t.uri_template for t in TEMPLATES)])
