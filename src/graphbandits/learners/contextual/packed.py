"""Symmetric matrices, stored as their lower triangle, row after row.

The leading `size` rows and columns then come first, so a matrix can grow where it lies.
"""

import math

from graphbandits._jit.compile import kernel, large_kernel, reduction
from graphbandits.core.arrays import Floats


@kernel
def triangle(size: int) -> int:
    """The length of a matrix of this size, which is also where row `size` starts."""
    return size * (size + 1) // 2


@reduction
def dot(one: Floats, other: Floats, size: int) -> float:
    total = 0.0
    for place in range(size):
        total += one[place] * other[place]
    return total


@kernel
def add_scaled(total: Floats, vector: Floats, size: int, factor: float) -> None:
    for place in range(size):
        total[place] += factor * vector[place]


@large_kernel
def dots(rows: Floats, vector: Floats, size: int, out: Floats) -> None:
    for row in range(len(out)):
        out[row] = dot(rows[row], vector, size)


@large_kernel
def add_outer(matrix: Floats, vector: Floats, size: int, factor: float) -> None:
    for row in range(size):
        if vector[row]:
            add_scaled(matrix[triangle(row) :], vector, row + 1, factor * vector[row])


@large_kernel
def multiply(matrix: Floats, vector: Floats, size: int, out: Floats) -> None:
    for row in range(size):
        entries = matrix[triangle(row) :]
        out[row] = dot(entries, vector, row + 1)
        add_scaled(out, entries, row, vector[row])


@large_kernel
def invert(matrix: Floats, size: int, column: Floats) -> None:
    """A positive definite matrix, in place, by the sweep operator. `column` is scratch."""
    for pivot in range(size):
        for row in range(size):
            column[row] = matrix[triangle(max(row, pivot)) + min(row, pivot)]
        inverse = 1.0 / column[pivot]
        add_outer(matrix, column, size, -inverse)
        for row in range(size):
            matrix[triangle(max(row, pivot)) + min(row, pivot)] = column[row] * inverse
        matrix[triangle(pivot) + pivot] = -inverse
    for place in range(triangle(size)):
        matrix[place] = -matrix[place]


@large_kernel
def factorise(matrix: Floats, size: int) -> None:
    """Cholesky's factor, in place. A pivot that rounding has spoilt is kept positive."""
    for row in range(size):
        entries = matrix[triangle(row) :]
        substitute(matrix, row, entries)
        entries[row] = math.sqrt(
            max(entries[row] - dot(entries, entries, row), 1e-14 * entries[row])
        )


@large_kernel
def substitute(factor: Floats, size: int, vector: Floats) -> None:
    for row in range(size):
        entries = factor[triangle(row) :]
        vector[row] = (vector[row] - dot(entries, vector, row)) / entries[row]


@large_kernel
def solve(factor: Floats, size: int, vector: Floats) -> None:
    """Multiply the vector by the inverse of a matrix that was factorised."""
    substitute(factor, size, vector)
    for row in range(size - 1, -1, -1):
        entries = factor[triangle(row) :]
        vector[row] /= entries[row]
        add_scaled(vector, entries, row, -vector[row])
