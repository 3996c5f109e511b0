import json

import pytest
from click.testing import CliRunner
from threadpoolctl import threadpool_limits

from gns_studio import api
from gns_studio.api.experiments import parsing
from gns_studio.cli.main import main
from gns_studio.io.sessions.storage import read_session
from tests.support import BAR, CROSS, TEE, png


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "1.json").write_text(json.dumps({"strokes": [path.tolist() for path in BAR]}))
    for name, paths in (("2", []), ("3", BAR), ("4", TEE)):
        (folder / f"{name}.png").write_bytes(png(paths))
    return folder


def test_workers_give_the_output_of_one_process(folder, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")  # In either place, a second thread would change the last digits.
    with threadpool_limits(2, "blas"):
        one, two = (run("parse", folder, "--seed", 3, "--workers", count) for count in (1, 2))
    assert one.stdout == two.stdout and one.stdout.count('"parses"') == 3 and one.exit_code == two.exit_code == 1


def test_an_interrupted_parse_resumes_and_its_session_has_each_character_once(folder, tmp_path, monkeypatch):
    command, session = ("parse", folder, "--chains", 2, "--steps", 5, "--workers", 1), tmp_path / "work.h5"

    def interrupt(fields):
        if fields["name"] == "4":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("gns_studio.cli.batches.print_json", interrupt)
        assert "Aborted" in run(*command, "--session", session).stderr
    (folder / "4.png").write_bytes(png(CROSS))
    expected = run(*command[:1], *sorted(folder.iterdir()), *command[2:]).stdout
    parsed, parsing = [], api.parsing.parsing
    monkeypatch.setattr(api.parsing, "parsing", lambda *given: parsed.append(given) or parsing(*given))
    assert run(*command, "--session", session).stdout == expected and len(parsed) == 1
    items = read_session(session).items
    assert [item.name for item in items] == ["1", "2", "3", "4", "4"] and items[-1].picture == png(CROSS)


def test_an_evaluation_says_how_many_jobs_failed(omniglot, monkeypatch):
    monkeypatch.setattr(parsing, "parse_in_steps", lambda *_, **__: 1 / 0)
    lines = run("evaluate", "parsing", "--data", omniglot, "-n", 2, "--workers", 1).stdout.splitlines()
    rows = {row["measure"]: row for row in map(json.loads, lines)}
    assert rows["failed"]["value"] == 2 and "ZeroDivisionError" in rows["failed"]["label"]
    assert rows["same_program"]["value"] == 0


def test_workers_and_a_scheduler_are_not_both_taken(folder):
    assert "not both" in run("parse", folder, "--workers", 2, "--scheduler", "unused").stderr
