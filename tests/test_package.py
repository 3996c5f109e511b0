import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def test_the_dependencies_are_exactly_what_is_imported():
    sources = "\n".join(path.read_text("utf-8") for path in ROOT.glob("gns_studio/**/*.py"))
    found = re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:$|  #))", sources, re.M)
    modules = {a or b for a, b in found} - sys.stdlib_module_names - {"gns_studio", "distributed"}
    homes = packages_distributions()
    used = {homes[module][0].lower().replace("_", "-") for module in modules}
    declared = [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["gui"]]
    assert used == {Requirement(each).name.lower() for each in declared}


@pytest.mark.parametrize(
    ("system", "machine", "torch", "numpy", "admitted"),
    [
        ("darwin", "x86_64", "2.2.2", "1.26.4", True),
        ("darwin", "x86_64", "2.2.2", "2.3.5", False),
        ("darwin", "arm64", "2.11.0", "2.4.6", True),
        ("linux", "x86_64", "2.2.2", "2.4.6", False),
        ("win32", "AMD64", "2.3.1", "2.4.6", False),
    ],
)
def test_older_macs_get_their_last_torch_and_no_torch_gets_a_numpy_too_new(system, machine, torch, numpy, admitted):
    where, versions = {"sys_platform": system, "platform_machine": machine}, {"torch": torch, "numpy": numpy}
    rules = [rule for rule in map(Requirement, PROJECT["dependencies"]) if rule.name in versions]
    applying = [rule for rule in rules if not rule.marker or rule.marker.evaluate(where)]
    assert all(versions[rule.name] in rule.specifier for rule in applying) == admitted


def test_the_citation_is_of_this_version():
    assert f"\nversion: {PROJECT['version']}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
