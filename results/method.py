"""Method versions. A result records the version of the rules that made it, and `verify` applies the same rules.

To change a rule, add a version here, and keep the old rule under a condition such as `facts.method_version < 2`.
"""

from collections.abc import Collection

# For each version, the kinds of result whose figures it changed, and how: {"agent": "Numbers are graded by value."}.
# Leave a kind out if its figures are still comparable with those of the version before.
VERSIONS: dict[int, dict[str, str]] = {
    1: {},
    2: {
        "benchmark": "Times now include the adapter's preparation, opening a session, and the first read after a "
        "load or a refresh. No engine confirms its own answer, and a run is filed under the settings in force.",
        "comparison": "A query's time is the mean of its executions, as in its run, and not their geometric mean. "
        "Platforms that come out close are ranked by rounds in which they take turns.",
        "regression": "Rounds are added until a sequential test settles the verdict.",
        "agent": "The final answer is graded without its reasoning, numbers go by value, and an outage is unscored.",
    },
    # Also, and changing no figure: a workload's source engine decides what its queries mean, and shipped answers
    # confirm some timed queries at scale 1.
    3: {
        "comparison": "Ranks and ratios leave out the queries whose answers were not confirmed.",
        "regression": "An unconfirmed query clears no candidate, and the two sides' answers to it are compared.",
        "agent": "Each case gets the match for the form of its answers, a negated or hedged answer does not pass, "
        "and what a match cannot decide is undecided.",
    },
}


def current() -> int:
    return max(VERSIONS)


def figures_version(kind: str, version: int) -> int:
    """The earliest version whose figures of this kind are comparable with this version's."""
    return max((each for each, changes in VERSIONS.items() if each <= version and kind in changes), default=1)


def version_warnings(kind: str, versions: Collection[int]) -> list[str]:
    """For runs of these versions shown together: a warning for each change to the figures between them."""
    return [
        f"Some of these runs were made before method version {version}, which changed the figures. {changes[kind]}"
        for version, changes in VERSIONS.items()
        if kind in changes and min(versions) < version <= max(versions)
    ]
