"""The `gns-studio` command."""

import os
from pathlib import Path
from typing import Any

import click

from gns_studio.cli import (
    classify_command,
    evaluate,
    evaluate_discrimination,
    evaluate_exemplars,
    evaluate_one_shot,
    evaluate_priors,
    evaluate_samples,
    evaluate_sessions,
    exemplars_command,
    export_command,
    fit_commands,
    parse_command,
    sample_command,
    training_commands,
)
from gns_studio.cli.options import model_option
from gns_studio.errors import GNSError


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Files open in the window. A bare word that names no file is more likely a mistyped command."""
        if args[0] not in self.commands and (os.path.lexists(args[0]) or Path(args[0]).suffix):
            return _window.name, _window, args
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough.
        except (GNSError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[FILE... | COMMAND [ARGS]...]",
    context_settings={"show_default": True},
)
@click.version_option(package_name="gns-studio")
@model_option
@click.pass_context
def main(context: click.Context, model: Path | None) -> None:
    """See how a generative neuro-symbolic model parses and imagines handwritten characters.

    Without a command, the window opens. A FILE is a session, an image, a file of strokes or a folder.
    """
    if context.invoked_subcommand is None:
        context.invoke(_window)
    if model is not None and context.invoked_subcommand != _window.name:
        raise click.UsageError(f"Put --model after the command: gns-studio {context.invoked_subcommand} --model FILE")


@click.command("FILE...", options_metavar="")
@click.argument("files", metavar="", nargs=-1, type=click.Path(exists=True, readable=False, path_type=Path))
@model_option
@click.pass_context
def _window(context: click.Context, files: tuple[Path, ...], model: Path | None) -> None:
    """Open the window on a session, images, files of strokes or folders."""
    from gns_studio.gui.system import libraries_advice

    try:
        from gns_studio.gui.app import run
    except ImportError as error:
        raise click.ClickException(f"Qt cannot be loaded ({error}). {libraries_advice()}") from error
    context.exit(run(model or context.find_root().params["model"], files or ()))


for command in (
    evaluate_priors.likelihood,
    evaluate_priors.replication,
    evaluate_samples.samples,
    evaluate_samples.novelty,
    evaluate_priors.alphabets,
    evaluate_one_shot.one_shot,
    evaluate_exemplars.exemplars,
    evaluate_discrimination.discrimination,
    evaluate_sessions.sessions,
):
    evaluate.evaluate.add_command(command)
for command in (
    parse_command.parse,
    sample_command.sample,
    fit_commands.fit,
    exemplars_command.exemplars,
    classify_command.classify,
    export_command.export,
    evaluate.evaluate,
    training_commands.data,
    training_commands.train,
    training_commands.calibrate,
):
    main.add_command(command)
