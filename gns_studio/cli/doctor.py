"""`doctor`. It imports nothing that it checks, and checks in another process, because a broken library can abort."""

import json
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from multiprocessing.connection import Connection
from pathlib import Path

import click

from gns_studio.cli.checks import MEND_FIRST, Check, Finding, all_checks

_PATIENCE = 120
"""Seconds for one check. Importing torch from a network drive can take a minute."""


@click.command()
@click.option(
    "--data",
    "root",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    show_default="the copy that `gns-studio data` makes",
    help="A folder with the Omniglot archives, zipped or unpacked.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def doctor(root: Path | None, as_json: bool) -> None:
    """Check this installation, and say what is missing and how to get it.

    The exit status is 1 if something required is missing, and 0 if all is well or only optional things are.
    """
    findings = []
    for finding in examine(all_checks(root)):
        findings.append(finding)
        click.echo(json.dumps(asdict(finding)) if as_json else _rows(finding))
    required, optional = (
        ", ".join(each.check for each in findings if not each.ok and each.required == level) for level in (True, False)
    )
    if not as_json:
        click.echo(f"\nRequired, and in need of repair: {required}." if required else "\nEverything required is here.")
        if optional:
            click.echo(f"Optional, and not available: {optional}.")
    if required:
        raise click.exceptions.Exit(1)


def examine(checks: Sequence[Check]) -> Iterator[Finding]:
    """A check that kills or hangs its process has failed, and a new process takes the rest."""
    spawn, remaining = multiprocessing.get_context("spawn"), deque(checks)
    remedy = ""
    while remaining:
        ours, theirs = spawn.Pipe(duplex=False)
        process = spawn.Process(target=_serve, args=(theirs, list(remaining)), daemon=True)
        with theirs:
            process.start()
        try:
            while remaining and ours.poll(_PATIENCE):
                yield ours.recv()
                remaining.popleft()
            if remaining:
                yield remaining.popleft().failed(f"Checking it took more than {_PATIENCE} s.")
        except (EOFError, BrokenPipeError):  # On Windows, `poll` raises the second.
            process.join()
            code = process.exitcode or 0
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            yield remaining.popleft().failed(f"Checking it crashed Python ({cause}).", remedy)
            remedy = MEND_FIRST  # A later check that crashes has most likely imported the same thing.
        finally:
            process.kill()
            process.join()
            ours.close()


def _serve(pipe: Connection, checks: Sequence[Check]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not land among the JSON.
    for check in checks:
        pipe.send(check.run())


def _rows(finding: Finding) -> str:
    word, colour = ("ok", "green") if finding.ok else ("FAILED", "red") if finding.required else ("optional", "yellow")
    row = f"{click.style(f'{word:<10}', fg=colour)}{finding.check:<20}{finding.detail}"
    return click.format_filename(f"{row}\n{'':<30}{finding.remedy}" if finding.remedy else row)
