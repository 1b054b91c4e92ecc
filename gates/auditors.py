"""Compare answers with those of an auditor, which reads the verified files."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal

from ..contracts.errors import STOPPED, BenchgateError, ClientError, ExecutionError
from ..contracts.evidence import VerifiedData
from ..contracts.workload import Query, Refresh
from ..platforms.engine import Engine
from ..platforms.worker import Worker
from ..reference.benchmark import Benchmark
from .answer_cache import SHIPPED, AnswerCache, ExpectedAnswers

if TYPE_CHECKING:
    import pyarrow as pa

    from .answers import Mismatch

NONE_INSTALLED = (
    "No engine that can be the auditor is installed: `benchgate list platforms` says how to add DataFusion."
)
FAILURES_ALLOWED = 2  # an engine that has failed this often on a query is not asked for it again


@dataclass(frozen=True)
class Blame:
    """A likelier cause of a wrong answer than the engine."""

    on: Literal["translation", "replacement", "rewrite", "answers"]
    cause: str
    action: str


@dataclass(frozen=True)
class Opinion:
    """What one other engine makes of an answer."""

    expected: ExpectedAnswers
    mismatch: "Mismatch | None"
    remark: str = ""
    blame: Blame | None = None


class WrongAnswer(ExecutionError):
    queries: Sequence[Query] = ()  # all that were wrong, the one that the message names first. No result holds them
    doubts: Mapping[str, str] = {}  # by query id: why its text is a likelier cause than the engine, and what to do


class Auditors:
    """For each query, the first of the auditors that can run it. If none can, its answer is unconfirmed."""

    def __init__(
        self,
        names: Sequence[str],
        benchmark: Benchmark,
        data: VerifiedData,
        start: Callable[[str], Worker],
        cache: AnswerCache | None = None,
        platforms: Mapping[str, Callable[[Worker], None]] = {},
    ) -> None:
        """`start` gives a worker for an engine's name. `platforms` hold the tables as under test: how to fill each."""
        self.names, self.benchmark, self.data, self.start, self.cache = names, benchmark, data, start, cache
        self.platforms = platforms
        self.refreshes: list[Refresh] = []
        self.workers: dict[str, tuple[Worker, int]] = {}  # each with the number of refreshes that it has had
        self.broken: dict[str, BenchgateError] = {}  # the engines that could not start, load or refresh
        self.failures: dict[tuple[str, str], list[BenchgateError]] = defaultdict(list)  # by engine and query id
        self.confirmed: dict[str, Counter[str]] = defaultdict(Counter)  # the query ids, by engine's name
        self.titles: dict[str, str] = {}
        self.unconfirmed: dict[str, str] = {}  # query id -> why
        self.disputed: dict[str, tuple[Query, str, type[Engine], str]] = {}  # of those: who differs, and how
        self.latest: dict[tuple[str, Query], ExpectedAnswers] = {}  # both sides of a regression check ask alike

    @property
    def title(self) -> str:
        first, *others = sorted(self.confirmed, key=lambda name: (name == SHIPPED, -len(self.confirmed[name]))) or [""]
        titles = [self.titles[first]] if first else ["no auditor"]
        return " and ".join([*titles, *(f"{self.titles[n]} (for {', '.join(self.confirmed[n])})" for n in others)])

    @property
    def vouched_by(self) -> str:
        """Who said what the queries mean, if no specification does."""
        return ""

    def refresh(self, refresh: Refresh) -> None:
        """Each worker applies it before its next query."""
        self.refreshes.append(refresh)
        self.latest.clear()
        if self.cache:
            self.cache.refresh(refresh)

    def answer(self, query: Query) -> "list[pa.Table]":
        """For one of our own checks, which some engine must run."""
        for name in self.names:
            if expected := self._answer(name, query):
                return expected.answers
        raise self._failed(query)

    def check(self, query: Query, found: "list[pa.Table]", *, qualifying: bool = False) -> Opinion | None:
        """None if no auditor can run the query."""
        opinions = (self._opinion(name, query, found, qualifying=qualifying) for name in self.names)
        if not (opinion := next(filter(None, opinions), None)):
            self.unconfirmed[query.id] = self._why_not(query, self.names)
            return None
        if not opinion.mismatch:
            self.confirmed[opinion.expected.engine][query.id] += 1
        return opinion

    def advise(self, query: Query, error: BenchgateError) -> None:
        """Add to the action of an error with which the engine under test has failed."""

    def started(self, name: str) -> Worker:
        """With the tables. Raises SECOND_ENGINE_FAILED if it cannot start or load them."""
        try:
            return self._up_to_date(name)
        except BenchgateError as error:
            if error.code in STOPPED or isinstance(error, ClientError):
                raise
            raise _failure(name, error) from error

    def keep_answers(self) -> None:
        if self.cache:
            self.cache.keep()

    def close(self) -> None:
        for worker, _ in self.workers.values():
            worker.close()
        self.workers.clear()

    def _opinion(self, name: str, query: Query, found: "list[pa.Table]", *, qualifying: bool) -> Opinion | None:
        from .answers import first_mismatch

        rules, keyed = self.benchmark.answer_rules(query), self.benchmark.with_sort_keys(query)
        if not (expected := self._answer(name, keyed)):
            return None
        mismatch = first_mismatch(found, expected.answers, rules, qualifying=qualifying)
        whole = expected
        if mismatch and any(
            own.offset or own.limit == len(rows) for own, rows in zip(rules, expected.answers, strict=True)
        ):
            # LIMIT or OFFSET may have cut a run of tied rows, and each engine is free to cut it differently.
            if not (whole := self._answer(name, self.benchmark.unlimited(keyed, found))):
                raise self._failed(query)
            mismatch = first_mismatch(found, whole.answers, rules, qualifying=qualifying, unlimited=True)
        if mismatch and self._only_rounding(name, query, found, whole, unlimited=whole is not expected):
            mismatch = None
        return Opinion(expected, mismatch)

    def _only_rounding(
        self, name: str, query: Query, found: "list[pa.Table]", whole: ExpectedAnswers, *, unlimited: bool
    ) -> bool:
        """Whether the answers differ by no more than it makes on these rows to round in another way."""
        from .answers.rounding import rounding_explains

        keyed = self.benchmark.with_sort_keys(query)

        def others() -> "Iterator[pa.Table]":
            for other in self.benchmark.other_roundings(keyed):
                failures = list(self.failures[name, keyed.id])
                if not (given := self._answer(name, self.benchmark.unlimited(other, found) if unlimited else other)):
                    self.failures[name, keyed.id] = failures  # it can still run the query itself
                    return
                yield given.answers[0]

        rules = self.benchmark.answer_rules(query)
        return len(found) == 1 and rounding_explains(found[0], whole.answers[0], others(), rules[0])

    def _answer(self, name: str, query: Query) -> ExpectedAnswers | None:
        if name in self.broken or len(self.failures[name, query.id]) >= FAILURES_ALLOWED:
            return None
        if any((asked.id, asked.parameters) != (query.id, query.parameters) for _, asked in self.latest):
            self.latest.clear()
        try:
            expected = self.latest.get((name, query)) or self._recalled(name, query) or self._ask(name, query)
        except BenchgateError as error:
            if error.code in STOPPED:
                raise
            self.failures[name, query.id].append(error)
            if len(self.broken) == len(self.names):
                raise self._failed(query) from error
            return None
        self.latest[name, query], self.titles[expected.engine] = expected, expected.title
        return expected

    def _recalled(self, name: str, query: Query) -> ExpectedAnswers | None:
        return self.cache.recall(query, name) if self.cache else None

    def _ask(self, name: str, query: Query) -> ExpectedAnswers:
        try:
            worker = self._up_to_date(name)
        except BenchgateError as error:
            self.broken[name] = error
            raise
        expected = ExpectedAnswers(name, worker.info.version, worker.answer(query))
        if self.cache:
            self.cache.note(query, expected)
        return expected

    def _up_to_date(self, name: str) -> Worker:
        worker, refreshed = self.workers.get(name, (None, 0))
        if not worker or worker.channel.closed:  # a failure ends a worker
            worker, refreshed = self.start(name), 0
            self.platforms.get(name, self._load)(worker)
        for refresh in self.refreshes[refreshed:]:
            worker.answer(refresh)
        self.workers[name] = worker, len(self.refreshes)
        return worker

    def _load(self, worker: Worker) -> None:
        for table in self.benchmark.tables:
            worker.load(table, self.data.tables[table.name].files)

    def _errors(self, query: Query) -> dict[str, BenchgateError]:
        errors = {name: self.broken.get(name) or (self.failures[name, query.id] or [None])[-1] for name in self.names}
        return {name: error for name, error in errors.items() if error}

    def _why_not(self, query: Query, names: Sequence[str]) -> str:
        errors = {name: error for name, error in self._errors(query).items() if name in names}
        failed = [
            f"{name} ended with {each.code}: {' '.join(each.message.split())[:200]}" for name, each in errors.items()
        ]
        return "; ".join(failed).removesuffix(".") + "." if failed else NONE_INSTALLED

    def _failed(self, query: Query) -> ExecutionError:
        return _failure(*next(iter(self._errors(query).items())))


def _failure(name: str, error: BenchgateError) -> ExecutionError:
    return ExecutionError(
        "SECOND_ENGINE_FAILED",
        f"{name} could not compute the answer to compare with. {error.message}",
        f"{error.likely_cause} The engine under test may well be right.",
        f"No answer goes unchecked. {error.action}",
    )


def wrong_answer(what: str, query: Query, opinion: Opinion, **details: object) -> WrongAnswer:
    mismatch, blame = opinion.mismatch, opinion.blame
    assert mismatch
    cause = "The engine, or one of its settings, computes this query wrongly."
    if mismatch.row is None:
        cause += " Missing or extra rows often come from padded text, or from how it treats outer joins and NULL."
    else:
        cause += " Wrong values often come from floating point in place of decimals, or from a different sort."
    error = WrongAnswer(
        "BENCHMARK_VALIDATION_FAILED",
        f"{what}: {mismatch.description}. {opinion.remark}".strip(),
        blame.cause if blame else cause,
        blame.action if blame else "A retry will not help: correct the engine or its settings.",
        blamed=blame.on if blame else "engine",
        query=query.id,
        parameters=list(query.parameters),
        **{name: value for name, value in asdict(mismatch).items() if name != "description"},
        **details,
    )
    if blame and blame.on == "rewrite":
        error.code = "REWRITE_CHANGES_ANSWER"
        error.message = f"The rewrite changes the answer to {query.id} on your data: {mismatch.description}."
        error.details["counterexample"] = {"parameters": list(query.parameters), "difference": mismatch.description}
    error.queries = [query]
    error.doubts = {query.id: f"{blame.cause} {blame.action}"} if blame and blame.on != "answers" else {}
    return error
