import re
import shlex
import shutil
import sys
from pathlib import Path
from unittest.mock import MagicMock

import click
import pytest

from gns_studio.cli.main import main
from gns_studio.paths import shipped_prior
from tests.support import CROSS, TEE, png, stroke_text

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAM = r"(?:gns-studio|scripts/run)"


def found(pattern):
    texts = {page.relative_to(ROOT).as_posix(): page.read_text("utf-8").replace("\\\n", " ") for page in PAGES}
    return [(name, match) for name, text in texts.items() for match in re.findall(pattern, text)]


def parsed(words, command=main, parent=None):
    """By the real parser, without running anything."""
    if isinstance(command, click.Group):
        context = command.make_context(command.name, list(words), parent)
        if rest := command.make_parser(context).parse_args(list(words))[1]:
            _, inner, arguments = command.resolve_command(context, rest)
            parsed(arguments, inner, context)
    else:
        command.make_context(command.name, list(words), parent)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "tests" / "io" / "sessions" / "formats" / "3.h5", "work.h5")
    shutil.copy(shipped_prior("baseline"), "mine.safetensors")
    Path("letter.png").write_bytes(png(TEE))
    Path("drawings").mkdir()
    for name, paths in (("tee", TEE), ("cross", CROSS)):
        Path("drawings", f"{name}.txt").write_text(stroke_text(paths))


@pytest.mark.parametrize(("page", "example"), found(r"(?s)```python\n(.*?)```"), ids=lambda text: text.split()[0])
def test_a_python_example_runs(page, example, readers_folder, monkeypatch, capsys):
    if "SLURMCluster" in example:  # There is no Slurm here, so its command only goes to the parser.
        monkeypatch.setitem(sys.modules, "dask_jobqueue", MagicMock())
        monkeypatch.setattr("subprocess.run", lambda words: parsed(list(map(str, words[1:]))))
    exec(example, {})
    printed = capsys.readouterr().out
    assert bool(printed) == ("print(" in example)
    assert page != "docs/command-line.md" or printed.endswith("tee\ntee\n")


def test_every_command_line_is_accepted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: Path(value))  # The files are the reader's.
    lines = found(rf"(?m)^ {{4}}{PROGRAM}(?: (.*?))??(?: +#.*)?$")
    assert len(lines) > 40
    for page, line in lines:
        try:
            parsed(shlex.split(line))
        except click.UsageError as error:
            pytest.fail(f"{page}: {line}: {error.format_message()}")
        except click.exceptions.Exit as ending:  # As after --help.
            assert ending.exit_code == 0


def test_commands_and_flags_in_running_text_exist():
    for page, line in found(rf"`{PROGRAM}\s([^`]*)`"):
        command = main
        for word in line.split():
            if word.startswith("-"):
                flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
                assert word in {*flags, "--help"}, (page, line)
            elif isinstance(command, click.Group) and re.fullmatch("[a-z-]+", word):
                assert word in command.commands, (page, line)
                command = command.commands[word]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_pages_and_headings(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
