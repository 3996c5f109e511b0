import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def test_the_dependencies_are_exactly_what_is_imported():
    sources = "\n".join(path.read_text("utf-8") for path in ROOT.glob("gns_studio/**/*.py"))
    found = re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:$|  #))", sources, re.M)
    modules = {a or b for a, b in found} - sys.stdlib_module_names - {"gns_studio", "distributed"}
    homes = packages_distributions()
    used = {homes[module][0].lower().replace("_", "-") for module in modules}
    assert used == {requirement.partition(">=")[0].lower() for requirement in PROJECT["dependencies"]}


def test_the_citation_is_of_this_version():
    assert f"\nversion: {PROJECT['version']}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
