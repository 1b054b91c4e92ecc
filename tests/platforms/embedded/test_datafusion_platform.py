"""DataFusion keeps the engine contract, and its own DELETE would not get past the audit."""

import pytest
from every_query import assert_every_query_was_audited
from helpers import assert_rejected

from benchgate.platforms.contract import EngineContract, require_installed

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def installed():
    require_installed("datafusion")


class TestDataFusion(EngineContract):
    platform = "datafusion"
    profiles = True
    real_data = True
    cancels = False


def test_tpch_passes_every_gate(run):
    assert_every_query_was_audited(run(platform="datafusion"))


def test_its_own_delete_with_a_subquery_empties_the_table_and_the_run_is_rejected(run):
    result = run(platform="unfixed-datafusion", queries=[6], phases=["power"])
    assert_rejected(result, "REFRESH_VERIFICATION_FAILED")
    assert "Rows: 0 instead of" in result.error.message
