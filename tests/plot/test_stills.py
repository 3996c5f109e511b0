import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image

from gns_studio.core.geometry import Drawing
from gns_studio.io.sessions.items import Character
from gns_studio.plot.export import png_bytes
from gns_studio.plot.fonts import families_for
from gns_studio.plot.picture import OUTCOME_COLOURS, chain_colour
from gns_studio.plot.products import Focus, Product
from gns_studio.plot.words import percent_text
from tests.support import TEE, coloured, stroke_pixels

SVG = "{http://www.w3.org/2000/svg}"


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter(f"{SVG}text")]


def image(items, product, **focus):
    return Image.open(io.BytesIO(png_bytes(items, Product(product), Focus(**focus))))


def test_strokes_have_the_windows_colours_a_number_at_the_start_and_an_arrow_at_the_end():
    figure = image([Character("Tee", drawing=Drawing(TEE))], "parse", drawn=True)
    (bar_y, bar_x), (stem_y, stem_x) = (np.nonzero(stroke_pixels(figure, index)) for index in range(2))
    assert np.ptp(bar_x) > 4 * np.ptp(bar_y) and np.ptp(stem_y) > 4 * np.ptp(stem_x) and bar_y.mean() < stem_y.mean()
    left, middle, right = (part.max() for part in np.array_split(np.bincount(bar_x - bar_x.min()), 3))
    assert left > 3 * middle > right > 2 * middle


def test_plain_ink_is_grey_and_has_no_words(items, write):
    pixels = np.asarray(image(items[:1], "parse", order=False).convert("RGB"))
    assert pixels.min() == 0 and not np.ptp(pixels, axis=-1).any()
    assert texts(*write(items[:1], "parse", "ink.svg", order=False)) == []


def test_the_pinned_parse_is_shown_unless_another_is_asked_for(items, write):
    cross = items[1]
    assert texts(*write([cross], "parse", "a.svg")) == ["1", "2", "Cross", "Pinned"]
    weight = percent_text(cross.parsed.result.parses[1].weight)
    assert texts(*write([cross], "parse", "a.svg", parse=1))[-1] == f"Parse 2: {weight}"
    pinned, best = (stroke_pixels(image([cross], "parse", parse=parse), 0) for parse in (None, 0))
    assert (pinned ^ best).sum() > 0.1 * best.sum()


def test_all_parses_follow_the_drawing_with_their_weights(items, write):
    words = texts(*write(items[:1], "parses", "all.svg"))
    weights = [f"Parse {n}: {percent_text(each.weight)}" for n, each in enumerate(items[0].parsed.result.parses, 1)]
    assert [each for each in words if each.startswith(("As", "Parse"))] == ["As drawn", *weights]


def test_traces_show_each_chain_and_the_verdict_even_of_a_run_cut_short(items, write):
    tee = items[0]
    (path,) = write([replace(tee, runs=(replace(tee.runs[0], diagnosis=None),))], "traces", "traces.svg")
    assert tee.runs[0].diagnosis.sentence in " ".join(texts(path))
    figure = image([tee], "traces")
    plots = figure.crop((0, figure.height // 3, figure.width, 4 * figure.height // 5))
    assert [coloured(plots, chain_colour(chain), 30).sum() > 200 for chain in range(3)] == [True, True, False]
    assert coloured(plots, OUTCOME_COLOURS["rejected"]).sum() > 1000


def test_a_grid_has_a_cell_for_each_concept_and_names_them_among_other_items(items, write):
    assert texts(*write(items[3:], "grid", "grid.svg")).count("1") == 3
    names = [each for each in texts(*write(items, "grid", "grid.svg")) if not each.isdigit()]
    assert names == ["Tee", "Cross", "Concepts 1", "Concepts 2", "Concepts 3"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [r"$x^2$ \frac <b>&", "あ 한 क א"])
def test_names_and_notes_stay_text(items, write, name):
    named = [replace(items[0], name=name, notes=f"{name}\x01\ud800")]
    (path,) = write(named, "parse", "a.svg")
    assert name in texts(path) and "Description" not in image(named, "parse").text
    assert b"/FontFile2" in write(named, "parse", "a.pdf")[0].read_bytes()


def test_a_long_name_keeps_both_ends(items, write):
    name = texts(*write([replace(items[0], name=f"Start {'long ' * 30} 17")], "parse", "a.svg"))[-2]
    assert name.startswith("Start") and name.endswith("17") and "…" in name and len(name) < 50


def test_a_character_that_the_usual_font_lacks_is_taken_from_another():
    assert families_for("Aé") == ["sans-serif"]
    assert len(families_for("\N{MATHEMATICAL FRAKTUR CAPITAL U}")) == 2  # matplotlib ships STIX, which has it.


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_figure_says_how_it_was_made_and_is_the_same_whatever_the_users_style(items, write, model, suffix):
    first = write(items[:1], "parse", f"a{suffix}")[0].read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "savefig.facecolor": "black", "savefig.bbox": "tight"}):
        assert write(items[:1], "parse", f"b{suffix.upper()}")[0].read_bytes() == first
        assert matplotlib.rcParams["text.usetex"]
    assert model.sha256.encode() in first and b"Date" not in first and b"dc:date" not in first


def test_provenance_is_json(items, model):
    (result,) = json.loads(image(items[3:], "grid", concept=1).text["Comment"])["results"]
    assert (result["weights"], result["seed"], result["version"]) == (model.sha256, 0, items[3].provenance.version)
