import pytest

from gns_studio.plot.export import export
from gns_studio.plot.products import Focus, Product


@pytest.fixture
def write(tmp_path):
    """Export to a file of this name, and give the files that were written."""

    def write(items, product, name, **focus):
        return list(filter(None, export(items, Product(product), tmp_path / name, Focus(**focus))))

    return write
