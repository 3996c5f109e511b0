import csv
import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from gns_studio.api.options import SEED
from gns_studio.api.procedure import Procedure
from gns_studio.cli.main import main
from gns_studio.cli.procedures import command_of
from gns_studio.core.records import Group, HeatMap, Intervals, Line, Measurement, Plot, Series, Sheet
from gns_studio.errors import InputError
from gns_studio.io.sessions.storage import read_session
from gns_studio.plot.charts import Style, chart_on_screen
from gns_studio.plot.export import export
from gns_studio.plot.picture import stroke_colour
from gns_studio.plot.products import Focus, Product
from tests.sessions import make_experiment
from tests.support import coloured

AWKWARD = "$x$ <b>&\0"


@pytest.fixture
def experiment(items):
    return make_experiment(items[0].parsed.provenance)


def on_screen(chart):
    return Image.open(io.BytesIO(b"".join(chart_on_screen(chart, Style(600, 300, "#ff0000", density=1)))))


def texts(path):
    return {each.text for each in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}


def test_each_chart_is_a_file_with_its_words_as_text(experiment, tmp_path):
    errors, sheet, heat, plot = filter(None, export([experiment], Product.CHARTS, tmp_path / "a.svg"))
    assert errors.name == "a-Errors.svg" and {"Error, ours", "12.5 (8.2 to 17.0)", "5.7", "Error (%)"} <= texts(errors)
    assert {"Shapes", "Again", "cross"} <= texts(sheet) and {"tee", "Mean probability"} <= texts(heat)
    assert {"Line", "Dot", "Step", "Loss"} <= texts(plot)
    with pytest.raises(InputError, match="has 4 charts, so there is no chart 5"):
        list(export([experiment], Product.CHARTS, tmp_path / "b.pdf", Focus(chart=4)))


def test_a_published_value_lies_where_it_should_beside_an_interval():
    rows = (Measurement("a", "A", 15.0, "", (10.0, 20.0)), Measurement("b", "B", 30.0))
    picture = on_screen(Intervals("T", "x", rows))
    bar, mark = (np.flatnonzero(coloured(picture, stroke_colour(index)).any(0)) for index in (0, 1))
    assert (mark.mean() - bar.min()) / np.ptp(bar) == pytest.approx(2, abs=0.05)


def test_a_heat_map_has_rows_down_the_page_and_its_characters_along_both_axes():
    images = np.zeros((2, 105, 105), bool)
    images[1] = True
    picture = on_screen(HeatMap("", "", Group("", images), np.array([[0.0, 1], [0, np.nan]])))
    ys, xs = np.nonzero(coloured(picture, "#fde725")[:, :200])
    ink, (y, x), cell = (
        coloured(picture, "#ff0000") & (np.asarray(picture)[..., 3] > 0),
        (int(np.median(ys)), int(np.median(xs))),
        64,
    )
    assert ink[y - cell, x] and ink[y + cell, x - 2 * cell] and not (ink[y, x - 2 * cell] or ink[y - cell, x - cell])
    assert picture.getpixel((x, y + cell))[3] == 0


def test_charts_with_nothing_in_them_and_awkward_words_are_drawn(experiment, tmp_path):
    nothing = Group(AWKWARD, np.zeros((0, 105, 105), bool))
    charts = (
        Intervals(AWKWARD, "", (Measurement("a", AWKWARD * 40, None),)),
        Sheet(AWKWARD, (nothing,), 3),
        HeatMap(AWKWARD, "", nothing, np.zeros((0, 0))),
        Plot(AWKWARD, "", "", (Series(AWKWARD, np.zeros((0, 2))),)),
    )
    for path in filter(None, export([replace(experiment, results=charts)], Product.CHARTS, tmp_path / "a.svg")):
        assert "$x$ <b>&" in texts(path)


def test_measurements_and_data_are_csv(experiment, items, tmp_path):
    def rows(product):
        (path,) = filter(None, export([*items, experiment], product, tmp_path / "a.csv"))
        return list(csv.reader(path.read_text("utf-8-sig").splitlines()))

    header, _, error, unmeasured = rows(Product.MEASURES)
    assert error[1:8] == ["error", "Error, ours", "12.5", "%", "8.25", "17.0", "one-shot --episodes 2"]
    assert unmeasured[header.index("value")] == ""
    assert rows(Product.DATA) == [["name", "count", "score"], ["'=tee", "3", "0.5"], ["あ", "", "-2.0"]]


def timing():
    yield from (Measurement("runs", "Runs", 3), Measurement("a", "First", 1.5, "s"))
    yield Line({"error": "It broke."}, "It broke.")
    yield Measurement("b", "Second", 2.5, "s")


def test_any_evaluate_command_keeps_and_draws_all_that_it_reports(tmp_path):
    for command in main.commands["evaluate"].commands.values():
        assert {"figure", "session"} <= {each.name for each in command.params}
    command = command_of(Procedure("evaluate timing", f"{__name__}:timing", "Help.", [SEED]))
    result = CliRunner().invoke(command, [f"--figure={tmp_path}/a.svg", f"--session={tmp_path}/a.h5"])
    (item,) = read_session(tmp_path / "a.h5").items
    assert (result.exit_code, item.name, item.arguments, len(item.measurements)) == (1, "Timing", (), 3)
    assert {"First", "Second", "Timing (s)"} <= texts(tmp_path / "a.svg")
