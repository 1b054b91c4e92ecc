"""Check the answers to a user's SQL, which means what it means on the engine of its dialect: the source engine.

All other engines get their SQL from one translator, so their agreement with each other decides nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from typing import TYPE_CHECKING, Any

from ..contracts.answers import bounds_in_words
from ..contracts.errors import BenchgateError, ExecutionError
from ..contracts.workload import Query
from ..platforms.engine import Engine
from ..reference.benchmark import Estimates
from .answer_cache import ExpectedAnswers
from .auditors import Auditors, Blame, Opinion
from .empty_answers import proves_nothing

if TYPE_CHECKING:
    import pyarrow as pa

STATED = "your answer in"  # stands for an engine's name, and the file's for its version


@dataclass(frozen=True)
class Roles:
    """Who may say what. Engines go by the names under which they are started."""

    tested: type[Engine]
    is_source: bool  # the engine under test is the source engine
    independent: Sequence[str]  # of the engine under test, and none of them the source engine
    source: str | None  # None if it is not at hand
    missing: str = ""  # then why not, and what to do
    source_is_quick: bool = False  # it needs no load
    installed: str | None = None  # the installed build of the engine under test, if another build is being tested
    named: str | None = None  # by --auditor
    count_factor: float = 1  # by which an approximate count on the engine under test may be off

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.source, *self.independent, self.installed))))


class Meaning(Auditors):
    def __init__(self, roles: Roles, kind_of: Callable[[str], type[Engine]], *arguments: Any) -> None:
        super().__init__(roles.names, *arguments)
        self.roles, self.kind_of = roles, kind_of
        self._bounds = bounds_in_words(roles.count_factor)
        self.vouched: dict[tuple[str, str], bool] = {}  # by engine and query id
        self.agreed: dict[str, str] = {}  # query id -> the engine that last agreed, which is asked first
        self.estimated: dict[str, None] = {}  # the ids of the queries whose estimates were checked

    @property
    def vouched_by(self) -> str:
        roles, stated = self.roles, ", ".join(self.confirmed.get(STATED, ()))
        if roles.is_source:
            text = f"{roles.tested.title} is the source engine, and ran the queries as written."
        elif roles.source:
            text = f"The source engine, {self.titles.get(roles.source, roles.source)}, vouched for their meaning."
        elif roles.named:
            text = f"With no source engine at hand, the auditor {roles.named} vouched for their meaning."
        else:
            text = "No source engine was at hand to vouch for their meaning."
        if self.estimated:
            text += f" The estimates in {', '.join(self.estimated)} were checked against exact values. {self._bounds}"
        return text + f" Your own answer settled {stated}." * bool(stated)

    def check(self, query: Query, found: "list[pa.Table]", *, qualifying: bool = False) -> Opinion | None:
        opinion = (self._of_source if self.roles.is_source else self._of_translation)(query, found, qualifying)
        can_settle = not opinion.mismatch if opinion else not self.benchmark.estimates(query)  # a file has no bounds
        if can_settle and (stated := self._stated_for(query)) is not None:
            opinion = self._against_stated(query, found, stated, opinion)
        if opinion and not opinion.mismatch:
            self.confirmed[opinion.expected.engine][query.id] += 1
        elif not opinion:
            self.unconfirmed.setdefault(query.id, self._nobody_vouches(query, found))
        return opinion

    def advise(self, query: Query, error: BenchgateError) -> None:
        if error.code == "QUERY_FAILED" and not self.roles.is_source:
            file = self.benchmark.replacement_file(query.id, self.roles.tested)
            error.action += f" If its translation is at fault, write this engine's own form of it in {file}."

    def _of_source(self, query: Query, found: "list[pa.Table]", qualifying: bool) -> Opinion | None:
        """Any translation that gives the same answer confirms it. Only another build of it can show it wrong."""
        roles = self.roles
        is_replaced = bool(self.benchmark.own_text(query.id, roles.tested))
        original = is_replaced and roles.source and self._of_meaning(query, found, qualifying)
        if original and original.mismatch:
            return self._blamed(query, found, original)
        if is_replaced and not original:  # a translation could be wrong in the same way as the file
            return None
        for name in sorted(roles.independent, key=lambda name: name != self.agreed.get(query.id)):
            if (opinion := self._opinion(name, query, found, qualifying=qualifying)) and not opinion.mismatch:
                self.agreed[query.id] = name
                return opinion
        estimates = self.benchmark.estimates(query)  # its own exact answer can show those wrong
        installed = (roles.installed or estimates) and self._of_meaning(query, found, qualifying)
        if installed and installed.mismatch and self._vouched(installed.expected.engine, query.id):
            if estimates:
                return installed
            return replace(installed, remark="No auditor gives its answer, nor does the installed build.")
        return None

    def _of_translation(self, query: Query, found: "list[pa.Table]", qualifying: bool) -> Opinion | None:
        roles, name = self.roles, query.id
        if roles.source and self._vouched(roles.source, name):  # or else the user's answer overrules it
            if not qualifying and (quick := self._of_a_quick_engine(query, found)) and not quick.mismatch:
                return quick
            if opinion := self._of_meaning(query, found, qualifying):
                return self._blamed(query, found, opinion) if opinion.mismatch else opinion
        for other in roles.independent:
            speaks = other == roles.named and not roles.source and not self.benchmark.stated_answer(name)
            if not (speaks or self._vouched(other, name)):
                continue
            opinion = self._opinion(other, query, found, qualifying=qualifying)
            if opinion and not opinion.mismatch:
                return opinion
            if opinion and other == roles.named:
                return self._blamed(query, found, opinion)
        return None

    def _of_a_quick_engine(self, query: Query, found: "list[pa.Table]") -> Opinion | None:
        """Spares loading the source engine again, unless other parameters could make the translation go wrong."""
        roles = self.roles
        assert roles.source
        is_known = self.cache and self.cache.has(self.benchmark.with_sort_keys(query), roles.source)
        is_first = query == self.benchmark.query(query.id, self.data.scale_factor, None)
        is_at_hand = roles.source_is_quick or is_known or is_first or roles.source in self.workers
        if is_at_hand or self.benchmark.differences(query, roles.tested):
            return None
        plain = (name for name in roles.independent if not self.benchmark.differences(query, self.kind_of(name)))
        quick = next((name for name in plain if self._vouched(name, query.id)), None)
        return self._opinion(quick, query, found, qualifying=False) if quick else None

    def _of_meaning(self, query: Query, found: "list[pa.Table]", qualifying: bool) -> Opinion | None:
        """The source engine's. Our forms of a query, as without its LIMIT, must first allow its answer to the text."""
        source = self.roles.source
        if not (source and (written := self._answer(source, self.benchmark.as_original(query)))):
            return None
        if found == written.answers:
            return Opinion(written, None)
        own, opinion = (self._opinion(source, query, each, qualifying=qualifying) for each in (written.answers, found))
        return opinion if own and not own.mismatch else None

    def _vouched(self, name: str, query_id: str) -> bool:
        """Whether the engine gives the user's own answer, or else the source engine's answer in the qualification."""
        if (name, query_id) not in self.vouched:
            source, stated = self.roles.source, self.benchmark.stated_answer(query_id)
            if name == source and not stated:
                return True
            query = stated[0] if stated else self.benchmark.query(query_id, self.data.scale_factor, None)
            meant = None if stated or not source else self._answer(source, self.benchmark.as_original(query))
            answers = [stated[1]] if stated else meant and meant.answers
            opinion = self._opinion(name, query, answers, qualifying=True) if answers else None
            shows = name == source or not (answers and proves_nothing(query, answers, self.benchmark))
            self.vouched[name, query_id] = bool(opinion and not opinion.mismatch and shows)
        return self.vouched[name, query_id]

    def _stated_for(self, query: Query) -> "pa.Table | None":
        stated = self.benchmark.stated_answer(query.id)
        return stated[1] if stated and stated[0].parameters == query.parameters else None

    def _against_stated(
        self, query: Query, found: "list[pa.Table]", stated: "pa.Table", agreeing: Opinion | None
    ) -> Opinion:
        """The file may cut a tie elsewhere than the engine, which only an engine that allows both can tell."""
        from .answers import compare

        if agreeing and self._vouched(agreeing.expected.engine, query.id):
            return agreeing
        [answer], [rules] = found, self.benchmark.answer_rules(query)
        order = tuple(takewhile(answer.num_columns.__ge__, rules.order))
        mismatch = compare(stated, answer, replace(rules, order=order, hidden=0, offset=0), qualifying=True)
        self.titles[STATED] = "your own answer"
        opinion = Opinion(ExpectedAnswers(STATED, "answers/", found), mismatch)
        if not mismatch:
            return agreeing or opinion
        meant = None if self.roles.is_source else self._of_meaning(query, found, True)
        if not (self.roles.is_source or (meant and not meant.mismatch)) and self._gives_stated_answer(query):
            return self._blamed(query, found, replace(opinion, remark="The value found is that of the file."))
        same = agreeing or (meant if meant and not meant.mismatch else None)
        also = f"that of {same.expected.title} and the engine under test, which agree" if same else "the engine's"
        cause = (
            "The file is for other data or parameters, the query does not say what you mean, or the engine is wrong."
        )
        action = f"Correct the query, or the file for {query.id} in answers/."
        return replace(
            opinion, remark=f"The answer in answers/ differs from {also}.", blame=Blame("answers", cause, action)
        )

    def _gives_stated_answer(self, query: Query) -> bool:
        """Whether some engine does, or there is reason to doubt the translation."""
        doubts = self.benchmark.differences(query, self.roles.tested)
        return bool(doubts) or any(self._vouched(name, query.id) for name in self.names)

    def _blamed(self, query: Query, found: "list[pa.Table]", opinion: Opinion) -> Opinion:
        """The engine is, unless the text that it got is the likelier cause."""
        roles, queries = self.roles, self.benchmark
        if queries.is_rewritten(query.id) and (blame := self._blame_on_rewrite(query)):
            return replace(opinion, blame=blame)
        if roles.installed and not roles.is_source and self._installed_build_is_right(query, opinion):
            return replace(opinion, remark="The installed build gives the right answer to the same text.")
        differences = queries.differences(query, roles.tested)
        if opinion.expected.engine == roles.source and not roles.is_source and self._all_agree(query, found):
            differences = differences or ["something that every other engine computes in the same way"]
            remark = (
                "The other engines all give this answer too. They share one translation, but if the source engine is "
                f"wrong, state the right answer in answers/{query.id}.csv."
            )
            opinion = replace(opinion, remark=remark)
        if not queries.is_rewritten(query.id) and (file := queries.own_text(query.id, roles.tested)):
            cause = f"{file} does not mean what the query means."
            return replace(opinion, blame=Blame("replacement", cause, f"Correct {file}, or remove it."))
        if differences:
            cause = f"Its translation for {roles.tested.title}, and not the engine. It has: {'; '.join(differences)}."
            action = f"Write this engine's own form of it in {queries.replacement_file(query.id, roles.tested)}."
            return replace(opinion, blame=Blame("translation", cause, action))
        return opinion

    def _blame_on_rewrite(self, query: Query) -> Blame | None:
        """A rewrite too means what it means on the source engine. If it is right there, it is not at fault."""
        roles = self.roles
        file, own = self.benchmark.own_text(query.id, roles.tested), None
        if roles.source:  # with its own statements, or the answer to the original would be recalled
            statements = query.for_engine(self.kind_of(roles.source)).statements
            own = self._answer(roles.source, replace(query, statements=statements))
        if not (own and (meant := self._of_meaning(query, own.answers, False)) and not meant.mismatch):
            given = f", with the parameters {', '.join(query.parameters)}" * bool(query.parameters)
            return Blame("rewrite", f"{file} does not mean what the query means{given}.", f"Correct {file}.")
        if roles.is_source:
            return None
        cause = f"{file} is right on the source engine, so its translation or {roles.tested.title} is at fault."
        return Blame("translation", cause, f"Write {file} in another way, or try it on the source engine.")

    def _installed_build_is_right(self, query: Query, opinion: Opinion) -> bool:
        assert self.roles.installed
        own = self._answer(self.roles.installed, query)
        judged = (
            own
            and opinion.expected.engine in self.names
            and self._opinion(opinion.expected.engine, query, own.answers, qualifying=False)
        )
        return bool(judged and not judged.mismatch)

    def _opinion(self, name: str, query: Query, found: "list[pa.Table]", *, qualifying: bool) -> Opinion | None:
        """An engine that runs the query, but not our form of it without the LIMIT, has none."""
        try:
            if estimates := self.benchmark.estimates(query):
                return self._of_estimates(name, query, found[0], estimates)
            return super()._opinion(name, query, found, qualifying=qualifying)
        except ExecutionError as error:
            if error.code != "SECOND_ENGINE_FAILED" or len(self.broken) == len(self.names):
                raise
            return None

    def _of_estimates(self, name: str, query: Query, found: "pa.Table", estimates: Estimates) -> Opinion | None:
        from .answers.estimates import beyond_bounds

        if not (exact := self._answer(name, estimates.exact)):
            return None
        [rules], [whole], extremes, mismatch = self.benchmark.answer_rules(query), exact.answers, [], None
        for forms in chain([[]], estimates.extremes(self.roles.count_factor)):
            answers = [self._answer(name, form) for form in forms]
            if not all(answers):
                return None
            extremes += [each.answers[0] for each in answers if each]
            if not (mismatch := beyond_bounds(found, whole, extremes, estimates, rules)):
                break
        self.estimated[query.id] = None
        remark = f"For an estimate, the value expected is the nearest within its bounds. {self._bounds}"
        return Opinion(
            replace(exact, answers=[whole.slice(rules.offset, rules.limit)]), mismatch, remark * bool(mismatch)
        )

    def _opinions(self, query: Query, found: "list[pa.Table]") -> Iterator[Opinion]:
        return filter(None, (self._opinion(name, query, found, qualifying=False) for name in self.roles.independent))

    def _all_agree(self, query: Query, found: "list[pa.Table]") -> bool:
        """Two at the least, since two engines may well share a fault."""
        agree = [not opinion.mismatch for opinion in self._opinions(query, found)]
        return len(agree) > 1 and all(agree)

    def _nobody_vouches(self, query: Query, found: "list[pa.Table]") -> str:
        roles, settle = self.roles, f"To settle it, state its answer in answers/{query.id}.csv"
        if not roles.is_source or self.benchmark.own_text(query.id, roles.tested):
            if not roles.source:
                return f"{roles.missing} {settle}, or name an --auditor."
            return f"{self._why_not(query, [roles.source])} {settle}."
        if not (opinions := list(self._opinions(query, found))):
            return f"{self._why_not(query, roles.independent)} {settle}."
        first, [rules] = opinions[0], self.benchmark.answer_rules(query)
        assert first.mismatch
        name, theirs = first.expected.engine, first.expected.answers[0]
        shown = [theirs.select(range(theirs.num_columns - rules.hidden))]
        alone = ""
        if self._all_agree(query, shown):
            alone = f" The other engines all agree against {roles.tested.title}: their translation is wrong, or it is."
        file = self.benchmark.replacement_file(query.id, self.kind_of(name))
        settle = f"To settle it, write {file}" if query.parameters else f"{settle}, or write {file}"
        differs = f"It differs from {first.expected.title}, which ran a translation: {first.mismatch.description}."
        self.disputed.setdefault(query.id, (query, name, self.kind_of(name), why := f"{differs}{alone} {settle}."))
        return why
