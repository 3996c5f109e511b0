"""What to draw, from words: "pig", "pig + duck", "pig with wings" or "alarm clock on ambulance wheels"."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import product
from typing import NamedTuple

from gns_studio.errors import InputError

_MOST_LOANS = 3


class Loan(NamedTuple):
    donor: str
    name: str


class Subject(NamedTuple):
    categories: tuple[str, ...]
    """Those that are blended. One that is repeated counts for more."""
    loans: tuple[Loan, ...] = ()

    def __str__(self) -> str:
        return " + ".join(self.categories) + f" with {', '.join(map(' '.join, self.loans))}" * bool(self.loans)


def plain(words: str) -> str:
    """Case, underscores and spacing do not tell names apart."""
    return " ".join(words.casefold().replace("_", " ").split())


def subjects_in(text: str, categories: Mapping[str, Sequence[str]]) -> list[Subject]:
    """One for each way to choose the donors that it leaves open. `categories` has each one's names, all `plain`."""
    if plain(text) in categories:
        return [Subject((plain(text),))]
    loans = defaultdict(list)
    for loan in (Loan(donor, name) for donor, names in categories.items() for name in names):
        loans[loan.name].append(loan)
        loans[" ".join(loan)] = [loan]
    hosts, *lent = re.split(" (?:with|on) ", plain(text), maxsplit=1)
    blend = tuple(_listed(hosts, list(categories), "category"))
    wanted = {loans[each][0].name: loans[each] for words in lent for each in _listed(words, list(loans), "part")}
    if len(wanted) > _MOST_LOANS:
        raise InputError(f"At most {_MOST_LOANS} parts can be lent at once.")
    if all(name in wanted for each in blend for name in categories[each]):
        raise InputError(f"That leaves the {' + '.join(blend)} no part of its own.")
    return [Subject(blend, each) for each in product(*wanted.values())]


def _listed(text: str, known: Sequence[str], what: str) -> list[str]:
    """A name may itself have "and" in it."""
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    found = re.findall(rf"\s*(?:an? )?({names}|[^+,]+?)\s*(?:[+,]\s*(?:and )?| and |$)", text) or [""]
    for each in found:
        if each not in known:
            close = get_close_matches(each, known, 3)
            hint = f"Did you mean {' or '.join(close)}?" if close else f"Choose from {', '.join(_shortest(known))}."
            raise InputError(f"This model knows no {what} {each!r}. {hint}")
    return found


def _shortest(known: Sequence[str]) -> list[str]:
    """Without "duck legs" where there is "legs"."""
    return sorted(each for each in known if not any(each.endswith(f" {other}") for other in known))
