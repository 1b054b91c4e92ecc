"""Build a piece of SQLite's SQL from a template, in which :x stands for an expression."""

from functools import lru_cache

from sqlglot import exp, parse_one


def filled(template: str, **arguments: exp.Expr) -> exp.Expr:
    piece = _parsed(template).copy()
    for place in list(piece.find_all(exp.Placeholder)):
        argument = arguments[place.name].copy()
        place.replace(_enclosed(argument) if isinstance(place.parent, exp.Binary | exp.Neg) else argument)
    return _enclosed(piece)


@lru_cache(maxsize=500)
def _parsed(template: str) -> exp.Expr:
    return parse_one(template, "sqlite")


def _enclosed(node: exp.Expr) -> exp.Expr:
    return exp.Paren(this=node) if isinstance(node, exp.Binary | exp.Predicate | exp.Neg | exp.Not) else node
