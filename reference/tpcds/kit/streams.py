"""Each stream's order of queries and their parameters, as dsqgen draws them, and the templates that take them."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from .programs import TEMPLATES, output_of

Drawn = dict[str, tuple[str, ...]]  # query -> its parameters, in the stream's order

# Below scale 100 these can ask for more distinct values than there are, and dsqgen then reads past an array.
UNREPEATABLE = frozenset(("Q16", "Q27", "Q34", "Q36", "Q46", "Q73"))
DIALECT = "".join(f'define {name} = "";\n' for name in ("__LIMITA", "__LIMITB", "__LIMITC", "_BEGIN", "_END"))
SLOT = re.compile(r"\[([\w.]+)\]")


class Template:
    def __init__(self, text: str) -> None:
        text = re.sub(r"--[^\n]*", "", text)
        limit = re.search(r"define\s+_LIMIT\s*=\s*(\d+)", text, re.IGNORECASE)
        text = re.sub(r"\bdefine\s[^;]*;|\[_LIMIT[AB]\]", "", text, flags=re.IGNORECASE)
        self.text = text.replace("[_LIMITC]", f"limit {limit[1]}" if limit else "")
        self.names = tuple(dict.fromkeys(name.upper() for name in SLOT.findall(self.text)))  # as they first appear

    @staticmethod
    @cache
    def of(kit: Path, query: str) -> "Template":
        return Template((kit / f"query{query[1:]}.tpl").read_text(errors="replace"))

    def statements(self, parameters: Sequence[str]) -> list[str]:
        values = dict(zip(self.names, parameters, strict=True))
        filled = (SLOT.sub(lambda slot: values[slot[1].upper()], part).strip() for part in self.text.split(";"))
        return list(filter(None, filled))


@lru_cache(maxsize=256)  # so that the runs of one comparison get the same values even for those queries
def draw(kit: Path, scale: float, seed: int, streams: int) -> list[Drawn]:
    """All in one call, since the values come from one running sequence."""
    inputs = {"plain.tpl": DIALECT, "all.lst": "\n".join(TEMPLATES) + "\n"}
    which = ("-DIRECTORY", ".", "-INPUT", "all.lst", "-DIALECT", "plain", "-OUTPUT_DIR", ".", "-LOG", "log")
    how = ("-SCALE", max(1, int(scale)), "-STREAMS", streams, "-RNGSEED", seed)
    with output_of(kit, "dsqgen", *which, *how, inputs=inputs) as folder:
        log = (folder / "log").read_text()
    return [_stream(kit, text) for text in log.split("BEGIN STREAM")[1:]]


def _stream(kit: Path, log: str) -> Drawn:
    drawn = {}
    for number, entries in re.findall(r"^Template: query(\d+)\.tpl\n((?:\t.*\n)*)", log, re.MULTILINE):
        values = {f"{name.upper()}.{int(n)}": value for name, n, value in re.findall(r"\t(\w+)\.(\d+) = (.*)", entries)}
        names = Template.of(kit, f"Q{number}").names
        drawn[f"Q{number}"] = tuple(values[name if "." in name else f"{name}.1"] for name in names)
    return drawn
