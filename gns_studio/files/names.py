"""Put names in the order that people expect."""

import re


def natural_order(name: str) -> list[str | int]:
    """A key for sorting that ignores case, and puts 2 before 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.casefold()))]
