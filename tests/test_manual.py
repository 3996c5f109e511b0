import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path
from unittest.mock import MagicMock

import click
import pytest
from matplotlib import pyplot

from benchmarks.__main__ import main as benchmarks
from gns_studio.cli.main import main
from tests.support import CROSS, TEE, stroke_text

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted(DOCS.glob("*.md"))]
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
    Path("drawings").mkdir()
    for name, paths in (("tee", TEE), ("cross", CROSS)):
        Path("drawings", f"{name}.txt").write_text(stroke_text(paths))
    yield
    pyplot.close("all")


@pytest.mark.parametrize(("page", "example"), found(r"(?s)```python\n(.*?)```"), ids=lambda text: text.split()[0])
def test_a_python_example_runs(page, example, readers_folder, monkeypatch, capsys):
    if "SLURMCluster" in example:  # There is no Slurm here, so its command only goes to the parser.
        monkeypatch.setitem(sys.modules, "dask_jobqueue", MagicMock())
        monkeypatch.setattr("subprocess.run", lambda words: parsed(list(map(str, words[1:]))))
    exec(example, {})
    printed = capsys.readouterr().out
    assert bool(printed) == ("print(" in example)
    assert page != "docs/tutorial.md" or printed.endswith("tee\ntee\n")


def test_every_command_line_is_accepted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(click.Path, "convert", lambda self, value, *_: Path(value))  # The files are the reader's.
    lines = found(rf"(?m)^ {{4}}({PROGRAM}|python -m benchmarks)(?: (.*?))??(?: +#.*)?$")
    assert len(lines) > 40
    for page, (program, line) in lines:
        try:
            parsed(shlex.split(line), benchmarks if "benchmarks" in program else main)
        except click.UsageError as error:
            pytest.fail(f"{page}: {line}: {error.format_message()}")
        except click.exceptions.Exit as ending:  # As after --help.
            assert ending.exit_code == 0


def flags_of(command):
    return {"--help", *(flag for each in command.params for flag in (*each.opts, *each.secondary_opts))}


def test_commands_and_flags_in_running_text_exist():
    for page, line in found(rf"`(?:{PROGRAM}\s|(?=(?:{'|'.join(main.commands)}) -))([^`]*)`"):
        command = main
        for word in line.split():
            if word.startswith("-"):
                assert word in flags_of(command), (page, line)
            elif isinstance(command, click.Group) and re.fullmatch("[a-z-]+", word):
                assert word in command.commands, (page, line)
                command = command.commands[word]


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(DOCS / "reference.py")


def test_a_flag_by_itself_is_some_commands(script):
    flags = {flag for _, command in script["commands"](main) for flag in flags_of(command)}
    assert [(page, flag) for page, flag in found(r"`(--[\w-]+)") if flag not in flags and "install" not in page] == []


def test_the_reference_is_current(script):
    assert script["PAGE"].read_text("utf-8") == script["reference"](), "Run `python docs/reference.py`."


def test_the_files_that_developers_are_sent_to_exist():
    paths = re.findall(r"`(\w+/[a-z_/]*(?:\.py)?)`", (DOCS / "developing.md").read_text("utf-8"))
    assert (
        paths
        and [each for each in paths if not ((ROOT / each).exists() or (ROOT / "gns_studio" / each).exists())] == []
    )


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_pages_and_headings(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
