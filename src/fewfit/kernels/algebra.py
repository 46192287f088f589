"""Products and Cholesky factors for matrices of about a hundred rows, where BLAS spends its time packing.

Every matrix comes from `padded`. Tiles may write past the part in use, and those numbers are never read back.
`max(index, 0)` shows numba that an index is not negative, which spares a test in the inner loop.
"""

import math

from fewfit.kernels.compiling import kernel
from fewfit.kernels.vectors import Matrix, add_totals, lanes, load, splat, store


@kernel
def fill(out: Matrix, first: int, last: int, columns: int, value: float) -> None:
    """out[first:last, :columns] = value"""
    for i in range(first, last):
        for c in range(0, columns, lanes(out)):
            store(out, i, c, splat(out, value))


@kernel
def add_row_products(
    out: Matrix, A: Matrix, B: Matrix, rows: int, first: int, last: int, length: int
) -> None:
    """out[i, j] += A[i, :length] · B[j, :length], for i < rows and first ≤ j < last.

    With rows = −1, i runs up to j instead: the upper triangle of a symmetric product.
    """
    for j in range(first, last, 4):
        for i in range(0, rows if rows >= 0 else min(j + 4, last), 3):
            s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = s20 = s21 = s22 = s23 = splat(A, 0.0)
            for n in range(0, length, lanes(A)):
                a0, a1, a2 = load(A, i, n), load(A, i + 1, n), load(A, i + 2, n)
                b = load(B, j, n)
                s00, s10, s20 = s00 + a0 * b, s10 + a1 * b, s20 + a2 * b
                b = load(B, j + 1, n)
                s01, s11, s21 = s01 + a0 * b, s11 + a1 * b, s21 + a2 * b
                b = load(B, j + 2, n)
                s02, s12, s22 = s02 + a0 * b, s12 + a1 * b, s22 + a2 * b
                b = load(B, j + 3, n)
                s03, s13, s23 = s03 + a0 * b, s13 + a1 * b, s23 + a2 * b
            add_totals(out, i, j, s00, s01, s02, s03)
            add_totals(out, i + 1, j, s10, s11, s12, s13)
            add_totals(out, i + 2, j, s20, s21, s22, s23)


@kernel
def add_tile(
    out: Matrix, base: Matrix, sign: float, A: Matrix, B: Matrix, i: int, c: int, k0: int, k1: int
) -> None:
    """out = base + sign · A[k0:k1]ᵀ B[k0:k1], on four rows from i and two vectors from column c."""
    d, i = c + lanes(B), max(i, 0)
    s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = splat(B, 0.0)
    for k in range(max(k0, 0), k1):
        left, right = load(B, k, c), load(B, k, d)
        a0, a1, a2, a3 = A[k, i], A[k, i + 1], A[k, i + 2], A[k, i + 3]
        s0, s1, s2, s3 = s0 + a0 * left, s1 + a1 * left, s2 + a2 * left, s3 + a3 * left
        t0, t1, t2, t3 = t0 + a0 * right, t1 + a1 * right, t2 + a2 * right, t3 + a3 * right
    for column, sums in ((c, (s0, s1, s2, s3)), (d, (t0, t1, t2, t3))):
        store(out, i, column, load(base, i, column) + sign * sums[0])
        store(out, i + 1, column, load(base, i + 1, column) + sign * sums[1])
        store(out, i + 2, column, load(base, i + 2, column) + sign * sums[2])
        store(out, i + 3, column, load(base, i + 3, column) + sign * sums[3])


@kernel
def _finish_row(B: Matrix, U: Matrix, block: int, i: int, scale: float, first: int, last: int) -> None:
    """B[i] = (B[i] − Σ U[k, i]·B[k]) · scale, over the earlier rows k of i's block of four."""
    i, block = max(i, 0), max(block, 0)
    for c in range(first, last, lanes(B)):
        row = load(B, i, c)
        for k in (block, block + 1, block + 2):
            if k < i:
                row -= U[k, i] * load(B, k, c)
        store(B, i, c, row * scale)


@kernel
def factor(U: Matrix, A: Matrix, shift: Matrix, size: int) -> bool:
    """Find the upper triangle U with UᵀU = A + diag(shift). False if that is not positive definite.

    Only A's upper triangle is read. Its next column, b, is carried along and becomes U⁻ᵀb.
    """
    for block in range(0, size, 4):
        first = block - block % lanes(U)
        for c in range(first, size + 1, 2 * lanes(U)):
            add_tile(U, A, -1.0, U, U, block, c, 0, block)
        for i in range(block, min(block + 4, size)):
            pivot = U[i, i] + shift[i]
            for k in range(block, i):
                pivot -= U[k, i] * U[k, i]
            if not 0 < pivot < math.inf:
                return False
            root = math.sqrt(pivot)
            _finish_row(U, U, block, i, root * (1 / pivot), first, size + 1)
            U[i, i] = root
    return True


@kernel
def back_substitute(x: Matrix, U: Matrix, size: int) -> None:
    """Finish the solution of (A + diag(shift))·x = b that `factor` began."""
    for i in range(size - 1, -1, -1):
        row, known = U[i, i + 1 : size], x[i + 1 : size]
        rest = U[i, size]
        for k in range(len(row)):
            rest -= row[k] * known[k]
        x[i] = rest / U[i, i]


@kernel
def invert_factor(V: Matrix, U: Matrix, size: int) -> None:
    """V = U⁻ᵀ, a lower triangle. The inverse of the factored matrix is VᵀV."""
    fill(V, 0, size + 3, size + 2 * lanes(V), 0.0)
    for block in range(0, size, 4):
        for c in range(0, block, 2 * lanes(V)):
            add_tile(V, V, -1.0, U, V, block, c, c, block)
        for i in range(block, min(block + 4, size)):
            V[i, i] = 1
            _finish_row(V, U, block, i, 1 / U[i, i], 0, i + 1)


@kernel
def inverse_diagonal(out: Matrix, V: Matrix, size: int) -> None:
    """out[0] = the diagonal of VᵀV"""
    for c in range(0, size, lanes(V)):
        squares = splat(V, 0.0)
        for k in range(c, size):
            squares += load(V, k, c) * load(V, k, c)
        store(out, 0, c, squares)


@kernel
def log_determinant(U: Matrix, size: int) -> float:
    """Return the log determinant of the matrix that was factored."""
    result = 0.0
    for i in range(size):
        result += 2 * math.log(U[i, i])
    return result
