"""The one declaration of an experiment or of a training run. Its command, page and Python call follow from it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import click

from gns_studio.api.options import Unused, refuse, unused_in
from gns_studio.errors import OptionError


class Control(NamedTuple):
    """An option that has a control of its own on the experiment's page."""

    option: click.Parameter
    label: str
    without: str = "None"
    """What it means to give no file or folder."""
    filters: tuple[str, ...] = ()
    """For a file dialog. Without any, a path is a folder."""
    names: Mapping[str, str] = {}
    """Values to choose from besides paths, with their titles."""

    @property
    def flag(self) -> str:
        """Empty for an argument."""
        return self.option.opts[0] if isinstance(self.option, click.Option) else ""


@dataclass(frozen=True, eq=False)
class Procedure:
    command: str
    """Such as "evaluate parsing"."""
    work: str
    """As "module:function": a generator of records, which is given the options that it names.

    `model` comes loaded, `prior` as named priors, and `workers` open. It is imported only to be run.
    """
    help: str
    declared: Sequence[click.Parameter | Control]
    unused: Sequence[Unused] = ()
    question: str = ""
    """What an experiment asks, and what has been published, for its page."""
    has_lines: bool = False
    """With --json, it prints its `Line` records in place of its measurements."""
    domain: str = "characters"
    """That of the models that it is for."""

    @property
    def name(self) -> str:
        return self.command.split()[-1]

    @property
    def options(self) -> dict[str, click.Parameter]:
        found = (each.option if isinstance(each, Control) else each for each in self.declared)
        return {str(each.name): each for each in found}

    def words(self, given: Mapping[str, Any]) -> list[str]:
        """Options by name, as they would be typed. That is how a session keeps them."""
        if unknown := given.keys() - self.options:
            raise OptionError(f"{self.command} has no option {min(unknown)!r}. It has {', '.join(self.options)}.")
        words: list[str] = []
        for option, value in ((self.options[name], each) for name, each in given.items() if each is not None):
            values = list(map(str, value if isinstance(value, list | tuple | set | frozenset) else [value]))
            if not isinstance(option, click.Option):
                words[:0] = [f"./{each}" if each.startswith("-") else each for each in values]
            elif option.is_flag:
                words += option.opts[:1] * bool(value)
            elif option.multiple:
                words += [word for each in values for word in (option.opts[0], each)]
            else:
                words += [option.opts[0], *(values if option.nargs > 1 else [",".join(sorted(values))])]
        return words

    def read(self, words: Sequence[str]) -> dict[str, Any]:
        """Every option's value, checked."""
        refuse(context := self._context(words), *self.unused)
        return context.params

    def unused_flags(self, words: Sequence[str]) -> set[str]:
        """Those that these words leave no use for."""
        with suppress(OptionError):
            return {each.opts[0] for each in unused_in(self._context(words), self.unused)}
        return set()

    def _context(self, words: Sequence[str]) -> click.Context:
        command = click.Command(self.name, params=list(self.options.values()), add_help_option=False)
        try:
            return command.make_context(self.name, list(words))
        except click.UsageError as error:
            raise OptionError(error.format_message()) from error
