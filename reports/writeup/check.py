"""`verify WRITEUP.md`: find the runs that a text cites, verify them, and judge each of its claims by their figures."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import Field

from ...contracts.counting import grouped
from ...contracts.errors import ClientError, invalid
from ...contracts.sample import Record
from ...results import store
from ...results.stored import Status, Stored, warnings_of
from ...results.verification import verify
from . import judging
from .claims import claims
from .figures import Evidence
from .names import Names
from .passages import Passage, passages

MOST_CHARACTERS, MOST_RUNS = 1_000_000, 50
ID = re.compile(r"(?i)(\brun(?: id)?s?[ :#*`]{1,5})?(?<![a-z0-9])(?<!\d\.)([0-9a-f]{4,40})(?![a-z0-9]|\.\d)")
# Not "a clinical trial", "the mean of 3 trials" or "trial and error".
SAYS_TRIAL = re.compile(
    r"(?i)(?<!not a )(?<!n't a )(?<!no )(?<!non-)(?<!\d )(?:"
    r"(?:^|(?<=[^\w ])|(?<=\W )|(?<!not )(?<!n't )\b(?:an?|the|this|that|these|both|is|are|were|as|only|just|in|and) )"
    r"trials?\b(?![ -]and[ -]error)|\btrials?(?= (?:runs?|results?)\b|\W+[0-9a-f]{6}))"
)
NOT_JUDGED = (
    "No model was used. Adjectives such as 'much faster' are not judged, nor are code blocks, nor counts outside a "
    "report's own sentences."
)


class CheckedClaim(Record):
    text: str = Field(description="The figure, and the sentence or the cell that it is in.")
    status: judging.Status
    line: int | None = None
    figure: str | None = Field(default=None, description="As it is written.")
    true_figure: str | None = Field(default=None, description="If it is contradicted.")
    reason: str = ""


class CitedRun(Record):
    id: str
    title: str
    status: Status
    warnings: list[str]


class WriteupCheck(Record):
    verified: bool
    totals: dict[str, int]
    note: str = NOT_JUDGED
    runs: list[CitedRun]
    claims: list[CheckedClaim] = Field(description="Also a fault of the whole text, such as citing no run.")


def check_writeup(text: str, *, known_signer_only: bool = False) -> WriteupCheck:
    if len(text) > MOST_CHARACTERS:
        raise invalid("writeup", f"The text has over {MOST_CHARACTERS:,} characters.", "Check it in parts.")
    read = passages(text)
    cited, parts, faults = cited_runs(text, known_signer_only)
    checked = [*faults, *judged(read, Evidence(cited, parts, text))]
    statuses = [each.status for each in checked]
    results = {each.run.id: each for each in cited.values()}
    return WriteupCheck(
        verified=set(statuses) <= {"supported"},
        totals={status: statuses.count(status) for status in ("supported", "contradicted", "unsupported")},
        runs=[CitedRun(id=id, title=r.title, status=r.status, warnings=warnings_of(r)) for id, r in results.items()],
        claims=checked,
    )


def judged(read: Sequence[Passage], evidence: Evidence) -> Iterator[CheckedClaim]:
    # A paragraph's sentences share a line, and so do the cells of a row.
    in_doubt, trials = {each.line for each in read if judging.ADMITS_DOUBT.search(each.text)}, set()
    for claim in claims(read, evidence.names):
        if found := judging.judge(claim, evidence, admits_doubt=claim.passage.line in in_doubt):
            trials |= found.trials
            yield CheckedClaim(
                text=claim.passage.text,
                status=found.status,
                line=claim.passage.line,
                figure=claim.said or claim.passage.own,
                true_figure=found.true_figure,
                reason=found.reason,
            )
    for runs in _called_trials(read, evidence.names):
        trials -= runs or trials
    for run in sorted(trials):
        yield _fault(f"run {run}", f"It is a trial, and the text quotes it without saying so, as in 'trial {run}'.")


def _called_trials(read: Sequence[Passage], names: Names) -> Iterator[set[str]]:
    """The runs of which each "trial" is said: the one right after it, or else the last named. Empty means all."""
    for passage in read:
        for said in SAYS_TRIAL.finditer(text := passage.text):
            following = " ".join(text[said.end() :].removeprefix(" run ").split()[:1])
            is_plural = said[0].lower().endswith("s") or following == "runs"
            places = (text,) if is_plural else (following, text, *passage.earlier)
            named = ([each for each in names.mentions(place) if each.axis == "run"] for place in places)
            sides = (side for each in next(filter(None, named), []) for side in each.members)
            yield {run for side in sides for run in (side.run, *side.wholes)}


def cited_runs(text: str, known_signer_only: bool) -> tuple[dict[str, Stored], list[Stored], list[CheckedClaim]]:
    """By the ids as they are written; the runs that those are made of; and what is wrong with any."""
    paths = {store.id_of(path): path for path in store.stored()}
    found, faults, results = dict(_ids(text, list(paths))), [], {}
    if len({ids[0] for ids in found.values() if ids}) > MOST_RUNS:
        raise invalid("writeup", f"The text cites over {MOST_RUNS} runs.", "Check it in parts.")

    def load(run_id: str) -> None:
        if run_id in paths and run_id not in results:
            problem = _problem(paths[run_id], known_signer_only)
            faults.extend([_fault(f"run {run_id}", problem)] if problem else [])
            results[run_id] = None if problem else store.read(paths[run_id])
            for part in result.parts if (result := results[run_id]) else ():
                load(part)

    for ids in (ids for ids in found.values() if len(ids) == 1):
        load(ids[0])
    sound = [each for each in results.values() if each]
    for written, ids in found.items():
        if ids[1:]:
            faults.append(_fault(f"run {written}", f"It is the start of {len(ids)} ids. Give more of it."))
        elif not (ids or any(written in each.model_dump_json() for each in sound)):
            faults.append(_fault(f"run {written}", "No such run is stored here. `benchgate import` stores one."))
    if not (results or faults):
        faults.append(
            _fault("The text cites no run.", "Give the id of each run that it quotes, as in 'run 3f75af8e0066'.")
        )
    cited = {written: result for written, ids in found.items() if len(ids) == 1 and (result := results[ids[0]])}
    return cited, sound, faults


def _ids(text: str, stored: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each with the stored ids that start with it. Without the word "run", it may be a commit or a number."""
    by_start = grouped((each[:4], each) for each in stored)
    for announced, written in ID.findall(text):
        ids = [each for each in by_start.get(written[:4].lower(), ()) if each.startswith(written.lower())]
        looks_like_one = len(written) >= 6 and (len(written) == 12 or not (written.isdigit() or written.isalpha()))
        if (ids and (announced or len(written) >= 6)) or (announced and looks_like_one):
            yield written.lower(), ids


def _problem(path: Path, known_signer_only: bool) -> str:
    try:
        checks = verify(path, known_signer_only=known_signer_only).checks
    except ClientError as error:
        return error.message
    return " ".join(each.text for each in checks if not each.passed)


def _fault(text: str, reason: str) -> CheckedClaim:
    return CheckedClaim(text=text, status="unsupported", reason=reason)
