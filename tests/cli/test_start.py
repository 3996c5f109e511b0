import runpy
import subprocess
import sys

from gns_studio.ink import compiled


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


def test_compiling_is_announced_once_and_the_cache_is_not(tmp_path, monkeypatch, caplog):
    source = tmp_path / "doubling.py"
    source.write_text("from gns_studio.ink.compiled import kernel\n@kernel\ndef double(x): return 2 * x\n")
    monkeypatch.setattr(compiled, "cache_folders", set())
    monkeypatch.setitem(sys.modules, "gns_studio.doubling", compiled)  # numba looks for the module of a cached kernel.
    notices = []
    for _ in range(2):
        monkeypatch.setattr(compiled, "_notice", "")
        double = runpy.run_path(source, run_name="gns_studio.doubling")["double"]
        assert (compiled.compiling_notice(), double(2), double(0.5)) == ("", 4, 1.0)
        notices.append(compiled.compiling_notice())
    assert notices[0].startswith("Compiling") and notices[1] == "" and caplog.messages == notices[:1]
