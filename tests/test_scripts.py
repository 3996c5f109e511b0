"""`scripts/run` on other systems, whose `uname` and Pythons are imitated by shell scripts."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TOOLS = ("bash", "cat", "chmod", "cksum", "cp", "dirname", "ls", "mkdir", "rm", "tee")
PYTHON = r"""#!/usr/bin/env bash
case "$*" in
    *sys.version_info*) echo "VERSION (imitated)" ;;
    *"-m venv"*) rm -rf .venv; mkdir -p .venv/BIN; cp "$0" .venv/BIN/python ;;
    *"pip show"*) exit 1 ;;
    *"pip install"*)
        echo "VERSION ${*: -1}" >>installs
        [[ VERSION != 3.15 && ! -e offline ]] || exit 1
        [[ $* == *--editable* ]] || exit 0
        printf '#!/usr/bin/env bash\necho "VERSION ran $1"' >.venv/BIN/gns-studio
        chmod +x .venv/BIN/gns-studio ;;
esac
"""
"""No package has a wheel for 3.15."""


class Computer:
    def __init__(self, folder):
        self.checkout, self.programs = folder / "my checkout", folder / "Program Files"
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        (self.checkout / "pyproject.toml").write_text("first")
        self.programs.mkdir()
        for tool in TOOLS:
            (self.programs / tool).symlink_to(shutil.which(tool))
        self.add("uname", "#!/usr/bin/env bash\necho Darwin")

    def add(self, name, script):
        (self.programs / name).write_text(script)
        (self.programs / name).chmod(0o755)

    def add_python(self, name, version, folder="bin"):
        self.add(name, PYTHON.replace("VERSION", version).replace("BIN", folder))

    def run(self, **environment):
        command, environment = [self.checkout / "scripts" / "run", "a b"], {"PATH": self.programs, **environment}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    @property
    def installs(self):
        return (self.checkout / "installs").read_text().splitlines()


@pytest.fixture
def computer(tmp_path):
    return Computer(tmp_path)


def test_a_python_without_wheels_is_tried_once_and_passed_over(computer):
    for name, version in (("python3", "3.15"), ("python", "3.15"), ("python3.12", "3.12"), ("python3.11", "3.11")):
        computer.add_python(name, version)
    assert computer.run().stdout == computer.run().stdout == "3.12 ran a b\n"
    assert [line.split()[0] for line in computer.installs] == ["3.15", "3.12", "3.12"]
    assert computer.installs[-1] == "3.12 .[gui]"


def test_a_failed_set_up_leaves_no_environment_and_a_failed_update_keeps_the_one_that_works(computer):
    assert "needs Python 3.11" in computer.run().stderr
    computer.add_python("python3", "3.15")
    failed = computer.run()
    assert failed.returncode == 1 and "no wheel" in failed.stderr and not (computer.checkout / ".venv").exists()
    computer.add_python("elsewhere", "3.13")
    assert computer.run(PYTHON=computer.programs / "elsewhere").stdout == "3.13 ran a b\n"
    (computer.checkout / "pyproject.toml").write_text("second")
    (computer.checkout / "offline").touch()
    assert computer.run().returncode == 1
    (computer.checkout / "offline").unlink()
    assert computer.run().stdout == "3.13 ran a b\n"


def test_an_environment_that_was_never_finished_is_made_again(computer):
    computer.add_python("python3", "3.15")
    subprocess.run([computer.programs / "python3", "-m", "venv"], cwd=computer.checkout, check=True)
    computer.add_python("python3", "3.13")
    assert computer.run().stdout == "3.13 ran a b\n"


def test_git_bash_finds_pythons_launcher_and_the_scripts_folder(computer):
    computer.add("uname", "#!/usr/bin/env bash\necho MINGW64_NT-10.0")
    computer.add("python3", "#!/usr/bin/env bash\nexit 49")  # Windows has one that only advertises its store.
    computer.add_python("hidden", "3.12", "Scripts")
    computer.add("py", '#!/usr/bin/env bash\n[ "$1" = -3.12 ] && exec hidden "${@:2}"')
    assert computer.run().stdout == computer.run().stdout == "3.12 ran a b\n" and len(computer.installs) == 2


def test_git_for_windows_checks_out_the_scripts_and_the_weights_unchanged(tmp_path):
    def git(*words):
        subprocess.run(["git", "-C", tmp_path, "-c", "core.autocrlf=true", *words], check=True, capture_output=True)

    names = ["scripts/setup", "models/bpl.safetensors"]
    for name in (".gitattributes", *names):
        shutil.copy(ROOT / name, tmp_path)
    git("init")
    git("add", ".")
    git("checkout-index", "--all", "--prefix=out/")
    assert all((tmp_path / "out" / Path(name).name).read_bytes() == (ROOT / name).read_bytes() for name in names)
