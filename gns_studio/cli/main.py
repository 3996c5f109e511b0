"""The `gns-studio` command."""

import os
from pathlib import Path
from typing import Any

import click

from gns_studio.cli import evaluate, evaluate_sessions, export_command, parse_command, sample_command, training_commands
from gns_studio.cli.options import model_option
from gns_studio.errors import GNSError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough.
        except (GNSError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"show_default": True})
@click.version_option(package_name="gns-studio")
@model_option
@click.pass_context
def main(context: click.Context, model: Path | None) -> None:
    """See how a generative neuro-symbolic model parses and imagines handwritten characters.

    Without a command, the window opens.
    """
    # Our matrices are small: more threads would only spin, on cores that the window or torch could use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if context.invoked_subcommand is None:
        context.exit(_open_window(model))
    if model is not None:
        raise click.UsageError(f"Put --model after the command: gns-studio {context.invoked_subcommand} --model FILE")


def _open_window(model: Path | None) -> int:
    from gns_studio.gui.system import libraries_advice

    try:
        from gns_studio.gui.app import run
    except ImportError as error:
        raise click.ClickException(f"Qt cannot be loaded ({error}). {libraries_advice()}") from error
    return run(model)


evaluate.evaluate.add_command(evaluate_sessions.sessions)
for command in (
    parse_command.parse,
    sample_command.sample,
    export_command.export,
    evaluate.evaluate,
    training_commands.data,
    training_commands.train,
    training_commands.calibrate,
):
    main.add_command(command)
