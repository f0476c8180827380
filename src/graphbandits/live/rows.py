"""Errors that name the row of a batch."""

from collections.abc import Iterator
from contextlib import contextmanager


class RowError(ValueError):
    """One row of a batch was refused."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row, self.cause = row, cause

    def __str__(self) -> str:
        return f"row {self.row}: {self.cause}"


class _RowTypeError(RowError, TypeError):
    pass


@contextmanager
def naming_rows() -> Iterator[list[int]]:
    """The caller keeps the number of the row in hand in the list's one place."""
    at = [0]
    try:
        yield at
    except (TypeError, ValueError) as error:
        if isinstance(error, OSError):
            raise
        raise (_RowTypeError if isinstance(error, TypeError) else RowError)(
            at[0], str(error)
        ) from None
