"""The time left follows a stage's pace, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from benchgate.contracts import progress
from benchgate.contracts.progress import Progress, TimeLeft
from benchgate.interfaces.cli import progress as display
from benchgate.interfaces.mcp.runs import of_journal
from benchgate.runtime.jobs.evidence_log import EvidenceLog
from benchgate.runtime.jobs.journal import Journal
from benchgate.runtime.plans.benchmark import make_plan


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=1000.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(time=lambda: now.seconds, monotonic=lambda: now.seconds))
    monkeypatch.setattr(display, "monotonic", lambda: now.seconds)
    return now


def test_an_estimate_needs_some_work_and_starts_again_with_each_step(clock):
    left, said = TimeLeft(), []
    for seconds, fraction in [(0, 0), (2, 0.01), (58, 0.015), (540, 0.1), (4800, 0.9), (1, 0), (10, 0.5)]:
        clock.seconds += seconds
        said.append(str(Progress(stage="audit", detail="Q1", fraction=fraction, ends_at=left.ends_at(fraction))))
    assert said[:3] == [said[5]] * 3 == ["audit Q1"] * 3
    assert [said[3], said[4], said[6]] == [
        "audit Q1: 10%, about 1 h 30 min left",
        "audit Q1: 90%, about 10 min left",
        "audit Q1: 50%, about 10 s left",
    ]


def test_a_log_gets_a_line_now_and_then_and_none_once_the_estimate_has_passed(clock):
    lines = []
    show = display._line_printer(lines.append)
    for _ in range(10):
        show(Progress(stage="load", detail="orders", fraction=0.5, ends_at=1060))
        clock.seconds += 10
    assert lines == ["load orders: 50%, about 60 s left", "load orders: 50%, about 20 s left"]


def test_an_agent_is_told_the_time_that_is_left_now(clock):
    journal = Journal("abc")
    with journal.kept():
        journal.write_draft(lambda error: make_plan({}).result(EvidenceLog(), error))
        journal.write_progress(Progress(stage="load", fraction=0.25, ends_at=1600))
        clock.seconds += 120
        reply = of_journal(journal)
    assert (reply.stage, reply.seconds_left) == ("load: 25%, about 8 min left", 480)
