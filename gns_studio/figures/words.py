"""Numbers as the window and the figures write them."""

NO_VALUE = "\N{EN DASH}"


def counted(count: int, thing: str) -> str:
    plural = {"class": "classes", "query": "queries"}.get(thing, f"{thing}s")
    return f"{count:,} {thing if count == 1 else plural}"


def strokes_text(count: int) -> str:
    return counted(count, "stroke")


def nats_text(value: float, sign: str = "", digits: int = 1) -> str:
    return f"{value:{sign}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def percent_text(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
