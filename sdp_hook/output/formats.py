"""The machine formats of `rank`, by name."""

from collections.abc import Callable, Sequence

from sdp_hook.output.as_json import ranking_json
from sdp_hook.risk.results import RankedFile, Ranking

FORMATS: dict[str, Callable[[Ranking, Sequence[RankedFile]], str]] = {"json": ranking_json}
