"""How good a ranking is, and how near its counts come."""

import numpy as np

from sdp_hook.model.kernel import Floats, Indices


def ranking(scores: Floats) -> Indices:
    """Rows from the highest score down. Ties fall at random, but the same way each time."""
    return np.lexsort((np.random.default_rng(0).random(len(scores)), -scores))


def auc(order: Indices, fixes: Floats, weights: Floats) -> float:
    """The chance that a row that was fixed ranks above one that was not."""
    faulty, clean = (weights * (fixes > 0))[order], (weights * (fixes == 0))[order]
    return float(np.cumsum(faulty) @ clean / max(faulty.sum() * clean.sum(), 1))


def found_within(order: Indices, fixes: Floats, costs: Floats, share: float) -> float:
    """The share of fixes met when reading down the ranking until `share` of the cost is spent."""
    affordable = np.cumsum(costs[order]) <= share * costs.sum()
    return float(fixes[order][affordable].sum() / max(fixes.sum(), 1))


def gain_curve(order: Indices, fixes: Floats, costs: Floats, shares: Floats) -> Floats:
    spent = np.append(0, np.cumsum(costs[order])) / costs.sum()
    return np.interp(shares, spent, np.append(0, np.cumsum(fixes[order])) / max(fixes.sum(), 1))


def rmse(expected: Floats, fixes: Floats, weights: Floats | None = None) -> float:
    return float(np.sqrt(np.average((expected - fixes) ** 2, weights=weights)))


def misfit(expected: Floats, fixes: Floats) -> float:
    """Poisson loss, less constants, once the level is matched: lower shares the fixes out better."""
    return float(-(fixes @ np.log(expected / expected.sum() + 1e-300)))
