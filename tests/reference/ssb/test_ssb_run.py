"""SSB through the public flow."""

import pytest

from benchgate.platforms.contract import require_installed
from benchgate.reference.ssb import OUTLINE
from benchgate.storage.names import plugins

TIERS = {"duckdb": [], "polars": [pytest.mark.slow], "polars-df": [pytest.mark.slow], "mysql": [pytest.mark.slow]}
PLATFORMS = [
    pytest.param(name, marks=TIERS.get(name, [pytest.mark.exhaustive]))
    for name in plugins.names("platform")
    if plugins.find("platform", name).module.startswith("benchgate.") and name != "adbc"  # which needs a driver
]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_platform_passes_the_gates_and_empty_answers_are_not_evidence(run, platform):
    require_installed(platform)
    result = run(benchmark="ssb", platform=platform)
    assert result.status == "trial", result.error
    assert [sample.query for sample in result.samples] == list(OUTLINE.queries)
    assert result.summary.tpc_metrics is None
    assert any("other constants than the paper's" in deviation for deviation in result.deviations)

    empty = [sample.query for sample in result.samples if sample.rows == 0]
    assert "Q3.4" in empty
    assert result.summary.queries.audited == 13 - len(empty) > 6
    assert any("proves nothing" in warning and "Q3.4" in warning for warning in result.warnings)
    assert any(f"not counted as audited: {len(empty)}." in warning for warning in result.warnings)


@pytest.mark.exhaustive
@pytest.mark.usefixtures("shared_data")
def test_scale_one_qualifies_with_every_timed_answer_audited(run):
    result = run(benchmark="ssb", scale_factor=1, iterations=3)
    assert result.status == "qualified", result.error
    assert result.summary.queries.audited == 39
    headline, *flights = result.summary.tpc_metrics.figures()
    assert headline[0] == max(headline[1].iterations)
    assert len(flights) == 4
    assert all(verdict.passed for verdict in result.verdicts)
