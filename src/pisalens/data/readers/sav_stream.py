"""The compiled pass over a compressed SPSS file.

Its rows are cells of eight bytes. Each word of eight one-byte codes stands for eight cells, and is
followed by those of them that no code can express. Most words hold no wanted cell, and are skipped
by counting the cells that follow them.
"""

import numpy as np
from numpy.typing import NDArray

from pisalens.compiling import jit

Words = NDArray[np.uint64]
PADDING, END, FOLLOWS = 0, 252, 253
LONGEST_STEP = 9
"""A word of codes and its eight cells."""
_ONES, _LOW_BITS = np.uint64(0x0101010101010101), np.uint64(0x7F7F7F7F7F7F7F7F)


@jit()
def pick(
    words: Words, meanings: Words, wanted: NDArray[np.intp], place: NDArray[np.intp], out: Words
) -> int:
    """Copy the wanted cells to `out`, shaped (cells, rows), and give the number of words used.

    It stops when `out` is full, or before a step that `words` holds only in part. It gives -1 at
    the code for the file's end.

    Args:
        words: The stream, from a word of codes on.
        meanings: The cell that each code stands for.
        wanted: The places in a row, rising, and then the first of them in the row after.
        place: The row in `out`, the entry in `wanted`, the cells to pass before it, and the codes
            of the first word that are already used. It is brought up to date.
        out: Takes the cells.
    """
    row, entry, ahead, used = place[0], place[1], place[2], place[3]
    at, count, rows = 0, out.shape[0], out.shape[1]
    while at < len(words) and row < rows:
        codes = words[at]
        step = 1 + _count(codes, FOLLOWS)
        if at + step > len(words):
            break
        if ahead >= 8 and used == 0 and _count(codes, END) == 0:
            ahead -= 8 - _count(codes, PADDING)
            at += step
            continue
        cell = at
        for byte in range(8):
            code = int((codes >> np.uint64(8 * byte)) & np.uint64(255))
            cell += code == FOLLOWS
            if byte < used or code == PADDING:
                continue
            if code == END:
                return -1
            if ahead > 0:
                ahead -= 1
                continue
            out[entry, row] = words[cell] if code == FOLLOWS else meanings[code]
            ahead = wanted[entry + 1] - wanted[entry] - 1
            entry += 1
            if entry == count:
                row, entry = row + 1, 0
                if row == rows:
                    used = byte + 1
                    break
        if row < rows:
            at, used = at + step, 0
    place[0], place[1], place[2], place[3] = row, entry, ahead, used
    return at


@jit(inline="always")
def _count(codes: np.uint64, code: int) -> int:
    """How many of a word's eight bytes are this code."""
    others = codes ^ (_ONES * np.uint64(code))
    matches = ~(((others & _LOW_BITS) + _LOW_BITS) | others | _LOW_BITS)
    return np.intp(((matches >> np.uint64(7)) * _ONES) >> np.uint64(56))  # type: ignore[return-value]
