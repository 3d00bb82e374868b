"""Numbers as people say them."""


def plural(count: float, noun: str) -> str:
    whole = round(count)
    ending = "" if whole == 1 else "es" if noun.endswith(("x", "ch")) else "s"
    return f"{whole:,} {noun}{ending}"


def period(days: float) -> str:
    for unit, length, least in (("year", 365, 730), ("month", 30.4, 61), ("week", 7, 14)):
        if days >= least:
            return plural(days // length, unit)
    return plural(days // 1, "day")


def ago(days: float) -> str:
    return "under a day ago" if days < 1 else f"{period(days)} ago"


def horizon(days: int) -> str:
    return "a year" if days == 365 else plural(days, "day")
