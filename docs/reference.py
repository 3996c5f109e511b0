"""Write reference.md from the public API's docstrings and the commands' help: `python docs/reference.py`."""

import inspect
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import click

import gns_studio
from gns_studio.api import display, parse_results, results, scoring, study
from gns_studio.cli.main import main

PAGE = Path(__file__).with_name("reference.md")
METHODS = ("rows", "plot", "to_arviz", "of")
"""The methods that are public, on whichever class has them."""

OPENING = """\
# Reference

`python docs/reference.py` writes this page from the docstrings and `--help`. Later releases keep the names,
arguments and attributes on it. Anything else in the package may change.

## Python

A **source** is a file, a folder, a `Drawing`, a 2-D array of brightness or any result; a list of those, or a dict by
name. One input gives its result or raises its error. Several give a list, in which one that failed has an `error`.
`parse.each(...)` and its like yield results as they come. `model` is a weights file or a loaded model, `workers` is
[a count, None or an address](batches.md), and the other arguments are as on the command line. A **stroke** has the
`controls` of its spline and a `curve` of points about 1.5 px apart, both of shape (n, 2), in the model's frame.
"""


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(" ".join(text.split()), 120, subsequent_indent=indent, break_on_hyphens=False)


def call_of(name: str, function: Callable[..., object]) -> str:
    """Without annotations, and with a default of many values left to the docstring."""
    bare = (
        each.replace(annotation=each.empty, default=... if len(repr(each.default)) > 40 else each.default)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    )
    return f"`{name}{inspect.Signature(list(bare))}`".replace("Ellipsis", "...")


def entry(title: str, described: object) -> str:
    members = vars(described) if inspect.isclass(described) else {}
    methods = (name for name in METHODS if name in members and members[name].__doc__)
    lines = [f"- {call_of(name, getattr(described, name))}: {members[name].__doc__}" for name in methods]
    return "\n".join([wrapped(f"**{title}** {described.__doc__}"), *(wrapped(line, "  ") for line in lines)])


def python_entries() -> Iterator[str]:
    for name in gns_studio.__all__:
        public = getattr(gns_studio, name)
        yield entry(f"`{name}`" if public is gns_studio.GNSError else call_of(name, public), public)
    yield "### Results"
    for module in (display, parse_results, results, study, scoring):
        for name, kind in vars(module).items():
            is_own = inspect.isclass(kind) and kind.__module__ == module.__name__
            if is_own and (hasattr(kind, "rows") or kind is parse_results.Parts) and kind is not display.Result:
                yield entry("Any result" if kind is display.Shown else name, kind)


def commands(command: click.Command, *path: str) -> Iterator[tuple[str, click.Command]]:
    yield " ".join(path or ["gns-studio"]), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, *path, name)


def options_of(command: click.Command) -> dict[str, str]:
    """The line of each, by its flag."""
    options = (each for each in command.params if isinstance(each, click.Option))
    return {"/".join(each.opts + each.secondary_opts): option_line(each) for each in options}


def option_line(option: click.Option) -> str:
    value = option.metavar or "|".join(getattr(option.type, "choices", ()))
    name = f"{'/'.join(option.opts + option.secondary_opts)} {value}".strip()
    default = option.show_default if isinstance(option.show_default, str) else option.to_info_dict()["default"]
    if isinstance(default, list | tuple):
        default = ", ".join(map(str, default))
    notes = [] if default is None or default is False else [f"default: {default}"]
    if getattr(option.type, "max", None) is not None:
        notes.append(f"{option.type.min:,} to {option.type.max:,}")
    return wrapped(f"- `{name}` {option.help}" + (f" ({'; '.join(notes)})" if notes else ""), "  ")


def help_text(text: str) -> str:
    """As in click, a paragraph that opens with \\b keeps its lines."""
    if text.startswith("\b"):
        heading, *lines = text.splitlines()[1:]
        return "\n".join([heading, "", *(f"  {line}" for line in lines)])
    return wrapped(text)


def command_entries() -> Iterator[str]:
    """An option or a closing paragraph that several commands share is given once."""
    found = dict(commands(main))
    counts = Counter(line for command in found.values() for line in options_of(command).values())
    shared = [line for line, count in counts.items() if count > 1]
    epilogs = Counter(command.epilog or "" for command in found.values())
    yield "## Commands"
    yield from (help_text(text) for text, count in epilogs.items() if count > 1)
    yield "Each command names those of these options that it takes."
    yield "\n".join(shared)
    for name, command in found.items():
        if isinstance(command, click.Group) and command is not main:
            continue
        options, arguments = options_of(command), command.collect_usage_pieces(click.Context(command))[1:]
        taken = " ".join(flag for flag, line in options.items() if line in shared)
        yield f"### {' '.join([name, *arguments])}"
        yield help_text(command.help + (f" Takes `{taken}`." if taken else ""))
        yield "\n".join(line for line in options.values() if line not in shared)
        if epilogs[command.epilog] == 1:
            yield help_text(command.epilog)


def reference() -> str:
    return "\n\n".join(filter(None, [OPENING.strip(), *python_entries(), *command_entries()])) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
