"""A run's report, with links to the rest of the dashboard."""

from html import escape

from ...results.stored import Stored
from ..pages import page_of
from ..render import html

INDEX = "../../index.html"
# The side-by-side view opens the page at #framed, where the links would only lead into its frame.
STYLE = """
#framed { display: flex; flex-wrap: wrap; gap: .2rem 1.4rem; margin-bottom: 1rem; }
#framed a { color: #1f5c9e; } #framed:target { display: none; }
"""


def run_page(result: Stored) -> str:
    links = {
        "Trends": "trends",
        "Runs": "runs",
        **({"This run's trend": f"series?run={result.run.id}"} if result.point else {}),
        "Beside another run": f"runs?with={result.run.id}",
    }
    anchors = "".join(f'<a href="{INDEX}#{escape(view)}">{escape(text)}</a>' for text, view in links.items())
    head, body = html.rendered(page_of(result)).split("</head>\n<body>", 1)
    return f'{head}<style>{STYLE}</style></head>\n<body><nav id="framed"><b>benchgate</b>{anchors}</nav>{body}'
