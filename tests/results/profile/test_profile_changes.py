"""What a regression check says of two profiles and two plans."""

import pytest

from benchgate.reports.pages.profile import change_blocks
from benchgate.reports.render import markdown
from benchgate.results.profile.operators import Operator, Profile, paired


def profile(*timed):
    operators = [Operator(name=name, detail="", depth=0, milliseconds=ms, rows=None) for name, ms in timed]
    return Profile(parameters=[], milliseconds=1, operators=operators, note="")


BEFORE = profile(("scan", 50), ("join", 5), ("join", 5), ("sort", 0.1))


def test_the_operator_that_grew_by_the_most_time_is_named():
    after = profile(("scan", 52), ("join", 20), ("join", 25), ("sort", 3))
    assert paired(BEFORE, after, 40).finding == "join grew most, from 10.0 ms to 45.0 ms."
    assert paired(after, BEFORE, -40).finding == "join shrank most, from 45.0 ms to 10.0 ms."
    assert paired(BEFORE, profile(("scan", 50), ("loop", 90)), 80).finding.endswith("Only the candidate has it.")


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (profile(("scan", 55), ("join", 10)), "No operator grew enough to explain the 150.0 ms."),
        (profile(("scan", None)), "The candidate's profile has no times"),
    ],
)
def test_no_operator_is_blamed_without_evidence(after, words):
    pair = paired(BEFORE, after, 150)
    assert pair.operator is None
    assert pair.finding.startswith(words)


@pytest.mark.parametrize(
    ("baseline", "candidate", "same"),
    [
        ("Scan t (cost=0.00..1.50 rows=9 width=4)", "Scan t (cost=0.00..1.75 rows=8 width=4)", True),
        (f"Scan benchgate_{'a1' * 16}.t x#12L [plan_id=4]", f"Scan benchgate_{'b2' * 16}.t x#97L [plan_id=31]", True),
        ("Hash Join", "Nested Loop", False),
        ("The engine gave no plan: no", "The engine gave no plan: no", False),
    ],
)
def test_plans_are_folded_away_only_if_they_are_the_same(baseline, candidate, same):
    text = markdown.section(
        change_blocks("Q6", paired(BEFORE, BEFORE, 1), {"baseline": baseline, "candidate": candidate})
    )
    assert ("The plans are the same." in text) == ("<details>" in text) == same
    assert ("Plan of Q6 on the baseline" in text) == ("Plan of Q6 on the candidate" in text) == (not same)
