import os
import runpy
import shutil
import subprocess
import sys
import tempfile

import pytest

from gns_studio.core import compiled
from tests.support import CROSS, PROGRAM, TEE, png


def imported_by(*commands):
    """The packages beyond the standard library that these command lines load."""
    code = (
        "import sys; before = set(sys.modules); from gns_studio.cli.main import main\n"
        f"for words in {commands}: main(words.split(), standalone_mode=False)\n"
        "print(*{name.split('.')[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split())


def test_help_and_version_need_only_click():
    assert imported_by("--help", "--version") == {"click", "gns_studio"}


def test_no_commands_help_waits_for_a_slow_import():
    from gns_studio.cli.main import main

    loaded = imported_by(*(f"{name} --help" for name in main.commands))
    assert "numpy" in loaded and not loaded & {"torch", "numba", "scipy", "skimage", "matplotlib", "h5py", "PySide6"}


def test_parsing_a_character_and_running_its_chains_need_no_torch(tmp_path):
    (tmp_path / "tee.png").write_bytes(png(TEE))
    loaded = imported_by(f"parse {tmp_path.as_posix()}/tee.png --chains 2 --steps 5")
    assert "numba" in loaded and "torch" not in loaded


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Imports a kernel afresh, calls it, and gives the notice."""
    source = tmp_path / "doubling.py"
    source.write_text("from gns_studio.core.compiled import kernel\n@kernel\ndef double(x): return 2 * x\n")
    monkeypatch.setattr(compiled, "cache_folders", set())
    monkeypatch.setitem(sys.modules, "gns_studio.doubling", compiled)  # numba looks for the module of a cached kernel.

    def launch(meanwhile=lambda folder: None):
        monkeypatch.setattr(compiled, "_notice", "")
        double = runpy.run_path(source, run_name="gns_studio.doubling")["double"]
        meanwhile(*compiled.cache_folders)
        assert (compiled.compiling_notice(), double(2), double(0.5)) == ("", 4, 1.0)
        return compiled.compiling_notice()

    return launch


def test_only_the_first_launch_says_that_it_compiles(launch, caplog):
    first, second = launch(), launch()
    assert first.startswith("Compiling") and second == "" and caplog.messages == [first]


def test_the_launch_that_compiles_gives_the_digits_of_later_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    (classes := tmp_path / "classes").mkdir()
    for name, paths in (("tee", TEE), ("cross", CROSS)):
        (classes / f"{name}.png").write_bytes(png(paths))
    command = [PROGRAM, "classify", classes, "--classes", classes, "--score", "two-way", "--json", "--workers", "1"]
    first, later = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert "Compiling" in first.stderr and "Compiling" not in later.stderr
    assert first.stdout == later.stdout


def test_a_cache_that_is_cut_short_is_mended_and_one_that_cannot_be_written_is_done_without(launch):
    def cut(folder):
        for path in folder.iterdir():
            path.write_bytes(path.read_bytes()[:9])

    def block(folder):
        shutil.rmtree(folder)
        folder.touch()

    assert launch() and launch(cut) and not launch() and launch(block)


@pytest.fixture
def barred_on_windows(monkeypatch):
    """Folders that an access list protects: `os.access` says that they are writable, and a new file is refused."""

    class Windows:
        name, refusals = "nt", 0

        def __getattr__(self, name):
            return getattr(os, name)

        def open(self, *_):
            self.refusals += 1
            assert self.refusals < 1000
            raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(tempfile, "_os", Windows())
    monkeypatch.setattr(tempfile, "TMP_MAX", 2**31 - 1)
    monkeypatch.setattr(tempfile, "_O_TMPFILE_WORKS", False, raising=False)


def test_on_windows_folders_that_cannot_keep_the_kernels_are_given_up_on(launch, barred_on_windows):
    assert "every launch" in launch()
