"""The `gns-studio` command. It imports a command only to run it, so `--help` and `doctor` need nothing but click."""

import atexit
import gc
import io
import logging
import os
import sys
from collections import UserDict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

try:
    import click
except ImportError as error:
    sys.exit(f"Error: GNS Studio needs the package click ({error}). Run: {sys.executable} -m pip install click")

from gns_studio.errors import GNSError, OptionError
from gns_studio.settings import MODEL_HELP

_COMMANDS = {
    "parse": ("batches:parse", "Find the likeliest ways to draw characters."),
    "sample": ("batches:sample", "Draw new concepts from a type prior."),
    "exemplars": ("batches:exemplars", "Draw new examples of characters, from one of each."),
    "classify": ("batches:classify", "Rank classes for characters, from one example of each."),
    "study": ("batches:study", "Parse and score participants' pen strokes, with a row for each drawing."),
    "export": ("export:export", "Write a session's figures, strokes, stimuli or tables."),
    "evaluate": ("procedures:evaluate", "Run an experiment on the model."),
    "data": ("procedures:data", "Download Omniglot, for training and evaluation."),
    "train": ("procedures:train", "Train a type prior on Omniglot or on your own strokes."),
    "calibrate": ("procedures:calibrate", "Fit the constants that turn scores into weights."),
    "fit": ("procedures:fit", "Fit another part of the model."),
    "doctor": ("doctor:doctor", "Check this installation, and say how to get what is missing."),
}
"""Where each is in this folder, and its line in `--help`."""

_model_option = click.option("--model", metavar="NAME|FILE", help=MODEL_HELP)


class _Imported(UserDict[str, Any]):
    """Commands by name. Each is held as its place, and imported when it is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        return resolve_name(f"gns_studio.cli.{self.data[name]}")


class Commands(click.Group):
    """Our errors become a sentence, and our remarks go to standard error."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Output is UTF-8 everywhere. On Windows, redirected output would be in a code page that lacks most names."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        atexit.register(gc.freeze)  # Or Python would spend a quarter of a `parse` collecting garbage as it exits.
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        log, remarks = logging.getLogger("gns_studio"), logging.StreamHandler()
        log.addHandler(remarks)
        log.setLevel(logging.INFO)
        ctx.call_on_close(lambda: log.removeHandler(remarks))
        try:
            return super().invoke(ctx)
        except OptionError as error:
            raise click.UsageError(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough.
        except (GNSError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except ImportError as error:
            advice = "Run `gns-studio doctor` to see what is missing."
            raise click.ClickException(f"A package cannot be loaded ({error}). {advice}") from error


class _Main(Commands):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Files open in the window. A bare word that names no file is more likely a mistyped command."""
        if args[0] not in self.commands and (os.path.lexists(args[0]) or Path(args[0]).suffix):
            return _window.name, _window, args
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Main,
    commands=_Imported({name: place for name, (place, _) in _COMMANDS.items()}),
    invoke_without_command=True,
    subcommand_metavar="[FILE... | COMMAND [ARGS]...]",
    context_settings={"show_default": True},
)
@click.version_option(package_name="gns-studio")
@_model_option
@click.pass_context
def main(context: click.Context, model: str | None) -> None:
    """See how a generative neuro-symbolic model parses and imagines handwritten characters and doodles.

    Without a command, the window opens. A FILE is a session, an image, a file of strokes or a folder.
    """
    if context.invoked_subcommand is None:
        context.invoke(_window)
    if model is not None and context.invoked_subcommand != _window.name:
        raise click.UsageError(
            f"Put --model after the command: gns-studio {context.invoked_subcommand} --model {model}"
        )


@click.command("FILE...", options_metavar="")
@click.argument("files", metavar="", nargs=-1, type=click.Path(exists=True, readable=False, path_type=Path))
@_model_option
@click.pass_context
def _window(context: click.Context, files: tuple[Path, ...], model: str | None) -> None:
    """Open the window on a session, images, files of strokes or folders."""
    try:
        from gns_studio.gui.app import run
    except ImportError as error:
        from gns_studio.system import libraries_advice  # It takes as long to import as all that --help needs.

        raise click.ClickException(f"The window cannot be loaded ({error}). {libraries_advice()}") from error
    context.exit(run(model or context.find_root().params["model"], files or ()))
