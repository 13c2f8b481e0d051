"""Lanes against NumPy."""

import numpy as np
from numba import njit

from pisalens.lanes import (
    aligned,
    bits_of,
    count_bits,
    largest,
    load,
    padded,
    spread,
    store,
    where,
    widened,
)


def test_arithmetic_applies_to_each_lane():
    @njit
    def compute(values, found):
        a, b = load(values, (0, 3), 16), load(values, (1, 0), 16)
        store(found, 0, where((a > b) & (a < 1), (2 - a) / b, 0.5) * 3 + spread(np.float32(1), 16))
        return largest(a)

    values, found = np.random.default_rng(1).normal(size=(2, 20)).astype("f4"), np.zeros(17, "f4")
    a, b = values[0, 3:19], values[1, :16]
    assert compute(values, found) == a.max()
    expected = np.where((a > b) & (a < 1), (2 - a) / b, 0.5) * 3 + 1
    np.testing.assert_allclose(found, [*expected, 0], rtol=1e-6)


def test_bits_choose_lanes_and_integers_are_unsigned():
    @njit
    def compute(word, values, found):
        lanes = load(values, 0, 64)
        store(found, 0, widened(where(bits_of(word), lanes ^ 128, count_bits(lanes)), np.uint16))

    values, found = np.random.default_rng(1).integers(256, size=64, dtype="u1"), np.zeros(64, "u2")
    word = 0x8000_F00D_1234_0001
    compute(np.uint64(word), values, found)
    expected = [v ^ 128 if word >> k & 1 else v.bit_count() for k, v in enumerate(values.tolist())]
    assert found.tolist() == expected


def test_arrays_for_lanes_are_whole_and_aligned():
    assert [padded(size, 16) for size in (0, 1, 16, 17)] == [0, 16, 16, 32]
    for rows in range(1, 9):
        array = aligned((rows, 3), np.float32)
        assert (array.shape, array.ctypes.data % 64, array.any()) == ((rows, 3), 0, False)
