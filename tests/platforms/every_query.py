"""What a whole TPC-H run at a small scale must look like, on any platform."""

from collections import Counter


def assert_every_query_was_audited(result):
    assert (result.status, result.summary.validation) == ("trial", "passed"), result.error
    once = Counter([*(f"Q{number}" for number in range(1, 23)), "RF1", "RF2"])
    assert Counter(sample.query for sample in result.samples if sample.phase == "power") == once
    assert Counter(sample.query for sample in result.samples if sample.phase == "throughput") == once + once
    assert result.phases["audit"].evidence["checked"] == result.summary.queries.total == 3 * 22
