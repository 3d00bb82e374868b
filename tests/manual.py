"""Reading the examples out of docs/, so that tests run what people copy."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def example(name, language, heading=None):
    """The first block in that language, from the heading on."""
    text = page(name)
    start = text.index(f"\n## {heading}\n") if heading else 0
    return re.search(f"```{language}\n(.*?)```", text[start:], re.DOTALL)[1]
