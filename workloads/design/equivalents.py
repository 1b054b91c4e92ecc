"""The nearest that another engine has to what a workload declares: an index for a sort key, or the reverse."""

from ...contracts.design import Index
from .draft import Draft, Feature, unused_name


def as_indexes(declared: Draft, draft: Draft, taken: set[str]) -> list[str]:
    """Each index, sort key and partitioning becomes a B-tree on its leading columns. Returns what is left out."""
    table, left_out = declared.table, []
    for feature in declared.features:
        built = [table.key, *(index.columns for index in draft.plain_indexes)]
        if not feature.columns:
            left_out.append(f"{feature.what}: this engine has no equivalent")
        elif feature.name or not any(columns[: len(feature.columns)] == feature.columns for columns in built):
            name = feature.name or unused_name("_".join([table.name, *feature.columns, "idx"]), taken)
            draft.plain_indexes.append(Index(feature.columns, name))
            draft.indexes.append(Feature(feature.what, feature.columns, name, is_implied=feature.is_implied))
            left_out += [] if feature.is_exact else [_in_part(feature, "an index on")]
    return left_out


def as_sort_order(declared: Draft, draft: Draft) -> list[str]:
    """A table has one order: that of its sort key, or else of its partitions, or else of its first index."""
    indexes = [index for index in declared.indexes if not index.is_implied]
    features = list(filter(None, (declared.sort, declared.partition, *indexes)))
    if chosen := next((each for each in features if each.columns), None):
        draft.sort, draft.sorts_the_load = Feature(chosen.what, chosen.columns, chosen.name), True
    if declared.partition and declared.partition.is_exact:
        draft.partition = declared.partition
    left_out = [_in_part(chosen, "sorting by")] if chosen and not chosen.is_exact else []
    for feature in (*features, *(index for index in declared.indexes if index.is_implied)):
        is_served = chosen and feature.columns and chosen.columns[: len(feature.columns)] == feature.columns
        if not (is_served or feature is draft.partition):
            reason = "here a table has only one order, and no index" if feature.columns else "it has no equivalent here"
            left_out.append(f"{feature.what}: {reason}")
    return left_out


def _in_part(feature: Feature, how: str) -> str:
    return f"the exact form of {feature.what}: {how} {', '.join(feature.columns)} takes its place"
