"""Numbers as the window and the figures write them."""

from gns_studio.lab.records import Measurement

NO_VALUE = "\N{EN DASH}"


def counted(count: int, thing: str) -> str:
    plural = {"class": "classes", "query": "queries"}.get(thing, f"{thing}s")
    return f"{count:,} {thing if count == 1 else plural}"


def strokes_text(count: int) -> str:
    return counted(count, "stroke")


def nats_text(value: float, sign: str = "", digits: int = 1) -> str:
    return f"{value:{sign}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def digits_of(measurement: Measurement) -> int:
    return 0 if isinstance(measurement.value, int) else 1 if measurement.unit in ("%", "px", "ms", "MB", "/s") else 3


def value_text(measurement: Measurement) -> str:
    return NO_VALUE if measurement.value is None else nats_text(measurement.value, digits=digits_of(measurement))


def interval_text(measurement: Measurement) -> str:
    return " to ".join(nats_text(end, digits=digits_of(measurement)) for end in measurement.interval or ())


def percent_text(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
