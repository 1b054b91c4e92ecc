"""A step in a history is on the first run at the new level, and a partial fix does not pass for a gain."""

import random

import pytest
from helpers import cli
from playwright.sync_api import expect
from stored_results import stored

from benchgate.reports.dashboard.build import build
from benchgate.results.history import series as history
from benchgate.results.history.change_points import change_points


def positions(times, upgrades=()):
    return [step.position for step in change_points(times, upgrades)]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([228, 233, 243, 224, 819, 831], []),
        ([228, 233, 243, 224, 819, 831, 825], [4]),
        ([819, 831, 825, 822, 228, 233], []),
        ([819, 831, 228, 233, 243, 224, 230], []),
        ([228, 233, 243, 224, 819, 831, 230, 226, 235], []),
        ([228, 233, 243, 224, 819, 2500, 831, 825], [4]),
        ([228, 233, 243, 224, 819, 831, 230, 825, 822], [4]),
        ([228, 233, 243, 224, 819, 831, 825, 620, 630], [4]),
    ],
)
def test_103_a_step_is_on_the_first_run_at_the_new_level_or_not_yet_shown(times, expected):
    assert positions(times) == expected


@pytest.mark.parametrize("step", [1.3, 1 / 1.3])
def test_103_simulated_steps_land_on_the_right_run_from_the_first_day_on_which_they_are_shown(step):
    right = 0
    for seed in range(100):
        luck = random.Random(seed)
        first = luck.randrange(5, 25)
        times = [luck.lognormvariate(0, 0.05) * (step if night >= first else 1) for night in range(first + 6)]
        days = [change_points(times[:day]) for day in range(first + 1, len(times) + 1)]
        shown = [each.position for steps in days for each in steps if not 1 / 1.15 < each.ratio < 1.15]
        right += set(shown) == {first}
    assert right >= 95


def test_103_an_upgrade_places_a_step_only_where_the_times_leave_that_open():
    for upgrade in (3, 4, 6, 7):
        assert positions([100, 102, 99, 101, 100, 131, 129, 130, 132], [upgrade]) == [5]
    halfway = [100, 106, 94, 103, 97, 114, 130, 137, 123, 134, 126]
    assert (positions(halfway, [5]), positions(halfway, [6])) == ([5], [6])


def partly_fixed():
    for night, slower in enumerate([1] * 4 + [3.6] * 3 + [2.7] * 3):
        stored(night, slower={"Q6": slower}, platform={"version": "3.0" if night > 2 else "2.0"})


def test_103_history_shows_the_net_change_after_a_partial_fix():
    partly_fixed()
    changes = history.history(1, "Q6").series[0].changes
    assert [int(change.after.run_id, 16) for change in changes] == [4, 7]
    assert [(each.ratio, each.net_ratio) for each in changes] == [pytest.approx((3.6, 3.6)), pytest.approx((0.75, 2.7))]
    [row] = [line.split() for line in cli("history", "--query", "6").stdout.splitlines() if f"{7:012x}" in line]
    assert {"-25%", "+170%"} <= set(row)


@pytest.mark.slow
def test_103_the_dashboard_shows_a_partly_fixed_query_as_slower(tmp_path, page):
    partly_fixed()
    page.goto(build(tmp_path / "site").index.as_uri())
    page.locator(".card", has_text="Slower: Q6 +170%").click()
    expect(page.locator(".card.alarm", has_text="Q6").locator("b.slower")).to_contain_text("+170% in all, with -25%")
