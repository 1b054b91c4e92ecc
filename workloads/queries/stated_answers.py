"""Read the answers that the user states in answers/. They are read like tables, so the same forms of file will do."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contracts.errors import ClientError
from ...contracts.tables import folded
from ..contents import StatedAnswer
from ..data.discovery import find_tables
from ..data.options import TableOptions
from ..data.source import read_data

if TYPE_CHECKING:
    import pyarrow as pa


PLAIN_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"


def read_answer(stated: StatedAnswer, is_text: Sequence[bool]) -> "pa.Table":
    """`is_text` says for each of the query's columns whether it is known to be text.

    Floats become text, so that they are compared to the decimal places that the user wrote.
    """
    import pyarrow as pa

    rows = _parquet(stated, stated.file) if stated.file.suffix.lower() == ".parquet" else _as_written(stated, is_text)
    columns = [column.cast(pa.string()) if pa.types.is_floating(column.type) else column for column in rows.columns]
    return pa.table(columns, rows.column_names)


def _as_written(stated: StatedAnswer, is_text: Sequence[bool]) -> "pa.Table":
    """1.50 stays 1.50. The reader gives a type only to other forms of value, such as dates and decimal commas."""
    import polars as pl

    names = tuple(f"column{number}" for number in range(1, len(is_text) + 1))
    try:
        rows = _delimited(stated, columns=names, types=dict.fromkeys(names, "text"))
    except ClientError:  # it has other columns than the query, which the comparison will say
        return _delimited(stated)
    kept = {
        column.name: "text"
        for column, known in zip(pl.DataFrame(rows), is_text, strict=True)
        if known or column.str.contains(PLAIN_NUMBER).all()
    }
    return rows if len(kept) == len(names) else _delimited(stated, columns=names, types=kept)


def _delimited(stated: StatedAnswer, **options: Any) -> "pa.Table":
    file = stated.file
    others = {other.stem: TableOptions(ignore=True) for other in file.parent.iterdir() if other.stem != file.stem}
    try:
        data = read_data(find_tables(file.parent, others | {file.stem: TableOptions(header=True, **options)}))
    except ClientError as error:
        error.message = f"answers/{file.name} cannot be read. {error.message}"
        error.action = "Save it as CSV with a header, commas, decimal points and ISO dates, or as Parquet."
        raise
    return _parquet(stated, data.files[folded(file.stem)])


def _parquet(stated: StatedAnswer, file: Path) -> "pa.Table":
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return pq.ParquetFile(file).read()
    except pa.ArrowInvalid as error:
        message, cause = f"answers/{stated.file.name} cannot be read. {error}", "It is damaged, or is not Parquet."
        raise ClientError("VALIDATION_UNREADABLE_TABLE", message, cause, "Save it again, as Parquet or CSV.") from error
