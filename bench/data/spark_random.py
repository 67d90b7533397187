"""Spark's random streams. `coin_flip` and the start of `als` depend on their exact numbers."""

import mmh3
import numpy as np
from numba import njit

_MASK = 2**64 - 1
_HASH_SEED = 0x3C074A61
_MIXER = 0x9E3775CD9E3775CD


def _start(seed: int) -> np.ndarray:
    """The generator's state, in an array so that the kernels can advance it."""
    encoded = (seed & _MASK).to_bytes(8, "big")
    low = mmh3.hash(encoded, _HASH_SEED, signed=False)
    return np.array([mmh3.hash(encoded, low, signed=False) << 32 | low], dtype=np.uint64)


@njit(cache=True)
def _bits(state: np.ndarray, count: int) -> int:
    """One step of XORShiftRandom, and the lowest `count` bits of its new state."""
    value = state[0]
    value ^= value << np.uint64(21)
    value ^= value >> np.uint64(35)
    value ^= value << np.uint64(4)
    state[0] = value
    return int(np.int64(value & np.uint64((1 << count) - 1)))


@njit(cache=True)
def _double(state: np.ndarray) -> float:
    high = _bits(state, 26)
    return ((high << 27) + _bits(state, 27)) / 2.0**53


@njit(cache=True)
def _fill_doubles(state: np.ndarray, out: np.ndarray) -> None:
    for place in range(len(out)):
        out[place] = _double(state)


@njit(cache=True)
def _fill_normals(state: np.ndarray, out: np.ndarray) -> None:
    """Java's nextGaussian: the polar method, which gives two draws at a time."""
    filled = 0
    while filled < len(out):
        first = 2 * _double(state) - 1
        second = 2 * _double(state) - 1
        radius = first * first + second * second
        if 0 < radius < 1:
            scale = np.sqrt(-2 * np.log(radius) / radius)
            out[filled], out[filled + 1] = first * scale, second * scale
            filled += 2


def doubles(seed: int, count: int) -> np.ndarray:
    """The first `count` uniform draws."""
    out = np.empty(count)
    _fill_doubles(_start(seed), out)
    return out


def _signed_int(state: np.ndarray) -> int:
    return (_bits(state, 32) + 2**31) % 2**32 - 2**31


def first_long(seed: int) -> int:
    """Java's nextLong, as an unsigned number."""
    state = _start(seed)
    high = _signed_int(state)
    low = _signed_int(state)
    return ((high << 32) + low) & _MASK


def block_normals(seed: int, block: int, count: int) -> np.ndarray:
    """The normal draws with which ALS starts one block of users."""
    mixed = (first_long(seed) ^ block) * _MIXER & _MASK
    mixed = int.from_bytes(mixed.to_bytes(8, "big"), "little") * _MIXER
    out = np.empty(count + count % 2)
    _fill_normals(_start(mixed), out)
    return out[:count]
