"""What the forward test found."""

from dataclasses import dataclass

MODEL = "sdp-hook"
WITHOUT_KERNEL = "without its kernel"
PAPER_SVR = "the paper's SVR"
CURVE_POINTS = 51  # shares of the lines, evenly from 0 to 1


@dataclass(frozen=True)
class Estimate:
    """A mean over the cutoffs, with its 95% bootstrap interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class RankerResult:
    name: str
    auc: Estimate
    top_tenth: Estimate  # share of fixes in the top tenth of the rows
    fifth_of_lines: Estimate  # share of fixes met in a fifth of the lines
    rmse: Estimate | None  # None for a ranker that predicts no counts
    predicted: float | None  # fixes, over all the cutoffs
    curve: tuple[float, ...]  # share of fixes met at each share of the lines


@dataclass(frozen=True)
class Cutoff:
    commit: str
    time: int
    rows: int
    predicted: float
    actual: int
    kernel_weight: float


@dataclass(frozen=True)
class ChanceBand:
    """Rows that were given a chance from `low` to `high`, and how many of them were fixed."""

    low: float
    high: float
    rows: int
    fixed: int


@dataclass(frozen=True)
class TaskResult:
    task: str  # files or change
    verdict: str  # one sentence; with too little history there is nothing else
    cutoffs: tuple[Cutoff, ...] = ()
    rankers: tuple[RankerResult, ...] = ()  # the model first
    chances: tuple[ChanceBand, ...] = ()
    mean_rmse: float | None = None  # of always predicting the training mean


@dataclass(frozen=True)
class Evaluation:
    horizon_days: int
    tasks: tuple[TaskResult, ...]
    notes: tuple[str, ...] = ()
