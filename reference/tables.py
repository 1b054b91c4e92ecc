"""A short notation for the tables of a specification."""

from ..contracts.tables import Column, ForeignKey, Kind, Table

TYPES: dict[str, tuple[Kind, int, int]] = {
    "": ("int32", 0, 0),
    "big": ("int64", 0, 0),
    "date": ("date", 0, 0),
    "$": ("decimal", 7, 2),
    "cost": ("decimal", 15, 2),
    "rate": ("decimal", 5, 2),
}


def column(prefix: str, word: str, *, nullable: bool = False) -> Column:
    """The word is `name:type`. No type is an integer, and a number is text of that length."""
    name, _, kind = word.partition(":")
    return Column(f"{prefix}_{name}", *(TYPES.get(kind) or ("text", int(kind), 0)), nullable)


def table(name: str, prefix: str, words: str, key: str = "", **references: str) -> Table:
    """The key is the first column, unless it is named. `references` gives the columns that hold each table's key."""
    columns = tuple(column(prefix, word) for word in words.split())
    foreign_keys = tuple(ForeignKey(tuple(names.split()), other) for other, names in references.items())
    return Table(name, columns, tuple(key.split()) or (columns[0].name,), foreign_keys)
