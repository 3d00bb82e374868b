"""Robust winnowing (Schleimer, Wilkerson and Aiken 2003) over token k-grams."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sdp_hook.source.tokens import Tokens

K = 5
WINDOW = 4
GUARANTEE = K + WINDOW - 1  # texts that share a run of this many tokens share a fingerprint

_MIX = np.uint32(0x9E3779B1)
_NO_GRAM = np.uint32(0xFFFFFFFF)


@dataclass(frozen=True)
class Fingerprints:
    """The fingerprints of `count` texts, each with its text and the line that it starts on."""

    count: int
    texts: NDArray[np.int64]
    hashes: NDArray[np.uint32]
    lines: NDArray[np.int64]


def fingerprint(tokens: Tokens, k: int = K, window: int = WINDOW) -> Fingerprints:
    """Winnow each text. One with fewer than k tokens gets one fingerprint, of all of them."""
    if window > k:
        raise ValueError(f"a window of {window} would join texts: it must be at most k, {k}")
    sizes = np.bincount(tokens.texts, minlength=tokens.count)
    ends = np.cumsum(sizes)
    total = len(tokens.hashes)
    left = ends[tokens.texts] - np.arange(total)
    grams = np.zeros(total, np.uint32)
    for offset in range(k):
        grams[: max(total - offset, 0)] ^= (
            tokens.hashes[offset:] * (left > offset)[: -offset or None]
        )
        grams *= _MIX
        grams ^= grams >> np.uint32(15)
    grams >>= np.uint32(1)

    # The k - 1 places without a gram at the end of each text keep windows from spanning two.
    padding = np.full(window - 1, _NO_GRAM)
    padded = np.concatenate([padding, np.where(left >= k, grams, _NO_GRAM)])
    picked = winnow(padded, window)
    picked = picked[padded[picked] != _NO_GRAM] - len(padding)
    short = (ends - sizes)[(sizes > 0) & (sizes < k)]
    places = np.sort(np.concatenate([picked, short]))
    return Fingerprints(tokens.count, tokens.texts[places], grams[places], tokens.lines[places])


def winnow(hashes: NDArray[np.uint32], window: int) -> NDArray[np.int64]:
    """The places picked: each window's minimum; on a tie the last pick, else the rightmost."""
    windows = len(hashes) - window + 1
    if windows < 1:
        return np.zeros(0, np.int64)
    least = hashes[:windows].copy()
    shift = np.zeros(windows, np.uint8)
    for offset in range(1, window):
        candidate = hashes[offset : offset + windows]
        shift[candidate <= least] = offset
        np.minimum(least, candidate, out=least)

    # While the minimum keeps its value, a pick stands until it slides out of the window.
    changes = np.concatenate([[True], least[1:] != least[:-1]])
    starts = np.flatnonzero(changes)
    run_ends = np.append(starts[1:], windows)
    real = least[starts] != _NO_GRAM
    starts, run_ends = starts[real], run_ends[real]
    picked = np.zeros(len(hashes), bool)
    while len(starts):
        places = starts + shift[starts]
        picked[places] = True
        goes_on = places + 1 < run_ends
        starts, run_ends = places[goes_on] + 1, run_ends[goes_on]
    return np.flatnonzero(picked)
