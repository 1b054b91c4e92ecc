"""What a figure measures, as a set of words, so that `peak_memory_bytes`, a column and a sentence can be matched."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

Label = frozenset[str]

SYNONYMS = {
    "geomean": r"geo(metric|\.)?[ -]?(mean|average)s?",
    "memory": r"ram|rss|resident",
    "peak": r"peak(ed|ing)",
    "machine": r"cores?|v?cpus|laptop|host|box|hardware|system",
    "stored": r"storage|stor(e|es|ing)|disk|(database|db|file) size|footprint|space|occup\w+",
    "load": r"load\w+|ingest\w*|import\w*",
    "build": r"buil[dt]\w*|creat\w+|design",
    "total": r"sum|in all|altogether|(full|whole|entire|one|single) (pass|suite)",
    "fastest": r"min|minimum|best|quickest|shortest",
    "slowest": r"max|maximum|worst|longest",
    "stdev": r"std(dev)?|sd|standard deviation|spread",
    "variation": r"cv|var(y|ies|ied|iance|iability)|noise",
    "interval": r"ci|low|high",
    "p50": r"median|50th",
    "p95": r"95th",
    "p99": r"99th",
    "qps": r"queries(/s(ec)?| (a|per) second)|q/s",
    "accuracy": r"accurate|correct(ly)?|scor(ed|es)|pass rate",
    "mix": r"weighted",
    "agreement": r"agree[sd]?",
    "cost": r"usd|dollars?",
    "first bad": r"(introduced|broke|breaks|appeared|started) (in|with|at)",
}
SAME_AS = re.compile(
    rf"\b(?:{'|'.join(f'({each})' for each in (re.sub(r'[(]', '(?:', p) for p in SYNONYMS.values()))})\b"
)
NO_MEASURE = re.compile(
    r"\w|an|the|and|or|of|on|in|at|to|by|for|from|with|without|is|are|was|were|it|its|as|per|than|that|this|which|has|"
    r"ha(d|ve)|be|not?|all|each|took|takes?|ran|runs?|use[ds]?|own|mean|average|avg|times?|timing|quer(y|ies)|"
    r"ms|(milli)?seconds?|secs?|bytes|[kmgt]i?b|size|summary|resources|tpc|metrics?|reported|verdict|finding|yes|"
    r"pass(ed|es)?|standings|entries|details|suite|ratio|against|platform|engine|warning|baseline|candidate|change|"
    r"share|faster|slower|pairs|settling|value|results?|\d+"
)
# These only offer a further figure: "the slowest query took 2 s" is not about that query's slowest execution.
WEAK = frozenset({"fastest", "slowest", "stdev", "interval", "iteration"})
ONLY_BY_NAME = frozenset({"geomean", "machine"})  # the memory that an engine used is not the machine's
ACCURACY = frozenset({"accuracy"})
# These are meant if no measure is named.
HEADLINES = [frozenset(each.split()) for each in ("", "geomean", "total", "mix", "accuracy", "qphh", "qphd")]


@lru_cache(4096)
def label_of(text: str) -> Label:
    text = re.sub(r"@\w+|'s\b", " ", text.lower()).replace("_", " ").replace("±", " stdev ").replace("$", " cost ")
    text = SAME_AS.sub(lambda found: list(SYNONYMS)[(found.lastindex or 1) - 1], text)
    return frozenset(word.removesuffix("s") for word in re.findall(r"\w+", text) if not NO_MEASURE.fullmatch(word))


def named(labels: Collection[Label], words: Label) -> set[Label]:
    """The fullest labels that the words spell out: a cold geometric mean is not the geometric mean."""
    whole = [label for label in labels if label <= words and label - WEAK]
    return {label for label in whole if not any(label - WEAK < other - WEAK for other in whole)}


def meant(labels: Collection[Label], contexts: Sequence[Label]) -> set[Label]:
    """`contexts` are the words around a figure, nearest first."""
    for words in contexts:
        if found := named(labels, words):
            return found
        shared = {label: len(label & words - WEAK) * ONLY_BY_NAME.isdisjoint(label - words) for label in labels}
        if most := max(shared.values(), default=0):
            return {label for label in labels if shared[label] == most or label in HEADLINES}
    words = contexts[0] | contexts[1]
    return {label for label in labels if label - WEAK in HEADLINES and label & WEAK <= words}
