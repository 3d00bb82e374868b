"""The shipped coefficients, which scripts/fit_prior.py makes from public repositories."""

import json
import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from sdp_hook.model.estimator import CountModel

FILES, CHANGE, LINES = "files", "change", "lines"
PRIOR_FILE = Path(__file__).with_name("prior.json")
# The share of a horizon's fixes that has come after a share s of it is s to this power: the fixes
# to a file come evenly, those to a change mostly soon after it.
ARRIVAL = {FILES: 1.0, CHANGE: 0.5, LINES: 0.0}
LEVEL_QUANTILES = (0.7, 0.9)  # where med and high begin


@dataclass(frozen=True)
class Prior:
    names: tuple[str, ...]
    counts: CountModel
    dispersion: float
    levels: tuple[float, float]


@cache
def shipped(task: str, horizon_days: int = 365) -> Prior:
    stored = json.loads(PRIOR_FILE.read_bytes())[task]
    weights, centre, scale, low, high = np.array(list(stored["features"].values())).T
    counts = CountModel(weights, centre, scale, low, high, stored["intercept"])
    stretch = (horizon_days / 365) ** ARRIVAL[task]
    med, top = stored["levels"]
    return Prior(
        tuple(stored["features"]),
        replace(counts, intercept=counts.intercept + math.log(stretch)),
        stored["dispersion"],
        (med * stretch, top * stretch),
    )
