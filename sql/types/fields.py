"""Tell a field of a struct or of JSON from a table's column: `a.b` may be either."""

from collections.abc import Collection

from sqlglot import exp


def field_start(column: exp.Column, tables: Collection[str]) -> int | None:
    """Which of its parts is the first field. None if the last is the column. `tables` are those of the query."""
    names = [part.name for part in column.parts]
    if len(names) < 2 or names[-2] in tables or column.is_star:
        return None
    return max((at + 2 for at, name in enumerate(names[:-2]) if name in tables), default=1)


def table_names(query: exp.Expr) -> set[str]:
    return {each.name for each in query.find_all(exp.Table, exp.TableAlias)}


def with_fields(query: exp.Expr, sql: str, containers: Collection[str]) -> None:
    """In place. The keys of JSON get back their case."""
    tables = table_names(query)
    for column in list(query.find_all(exp.Column)):
        parts, start = column.parts, field_start(column, tables)
        if start and parts[start - 1].name in containers:
            value: exp.Expr = exp.column(parts[start - 1].copy(), parts[start - 2].copy() if start > 1 else None)  # pyright: ignore[reportArgumentType]
            for part in parts[start:]:
                own = sql[part.meta.get("start", 0) : part.meta.get("end", -1) + 1].strip('"`')
                is_own = own.lower() == part.name and isinstance(part, exp.Identifier)
                value = exp.Dot(this=value, expression=exp.to_identifier(own) if is_own else part.copy())
            column.replace(
                value.as_(parts[-1].name)
                if column.arg_key == "expressions" and isinstance(column.parent, exp.Select)
                else value
            )
