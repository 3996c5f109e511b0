import base64
import io

import matplotlib.style
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import gns_studio as gns
from gns_studio.api import pages
from gns_studio.api.reading import character_of, framed
from gns_studio.core.framing import Box, frame_drawing
from gns_studio.core.geometry import FRAME
from gns_studio.errors import InputError
from gns_studio.io.inputs import read_pasted
from gns_studio.io.pictures.decoding import decode_image
from gns_studio.io.pictures.framing import frame_picture
from gns_studio.io.strokes import svg_render, svg_tree
from gns_studio.io.strokes.svg import read_svg

PEN = 'fill="none" stroke="black"'
BAR, STEM = [[10, 20], [90, 20]], [[50, 20], [50, 80]]
TEE = '<path d="M10 20H90"/><path d="M50 20V80"/>'
BAR_ONLY = '<path d="M10 20H90"/>'


def svg(body, root=f'width="100" height="100" {PEN}', prologue=""):
    return f'{prologue}<svg xmlns="http://www.w3.org/2000/svg" {root}>{body}</svg>'.encode()


def line(d, colour="black", width=1, more=""):
    return f'<path d="{d}" stroke="{colour}" stroke-width="{width}" stroke-linecap="round" {more}/>'


def paper(fill):
    return f'<rect width="100%" height="100%" fill="{fill}" stroke="none"/>'


def assert_strokes(data, *expected, within=1e-3):
    paths = read_svg(data).paths
    assert len(paths) == len(expected)
    for path, points in zip(paths, expected, strict=True):
        np.testing.assert_allclose(path, points, atol=within)


@pytest.mark.parametrize(
    "body",
    [
        '<path d="m10,20 80,0m-40 0v60"/>',
        '<path d="M10. 2e1L90.,20 M0 0 M50 20 50 20 50 80"/>',
        '<line x1="10%" y1="15pt" x2="90px" y2="20"/><polyline points=" 50 20, 50 80 "/>',
        '<path d="M10 20A0 0 0 0 0 90 20M50 20V80"/>',
        '<g transform="translate(10 20)"><path transform="scale(2)" d="M0 0H40M20 0V30"/></g>',
        BAR_ONLY + '<path transform="rotate(90 50 20)" d="M50 20h60"/>',
        BAR_ONLY + '<defs><path id="a" d="M0 0V60"/></defs><use xlink:href="#a" x="50" y="20"/>',
        '<symbol id="a" viewBox="0 0 9 9"><path d="M0 0H8M4 0V6"/></symbol>'
        '<use href="#a" x="10" y="20" width="90" height="90"/>',
        '<svg x="10" y="20"><path d="M0 0H80"/></svg><a><path d="M50 20V80" stroke="inherit"/></a>',
        '<linearGradient id="a" gradientUnits="userSpaceOnUse"><stop stop-color="red"/><stop offset="1"/>'
        f'</linearGradient><g stroke="url(#a)">{TEE}</g>',
        f'<style>#ink path{{stroke:red}} path{{stroke:none}}</style><g id="ink">{TEE}</g>',
        f'<style>.b{{stroke:none}} .a{{stroke:red}}</style><g class="a b">{TEE}</g>',
        f'<style>:root{{--ink:#036}} path{{stroke:var(--ink)}}</style><g stroke="none">{TEE}</g>',
        f'<switch><foreignObject requiredExtensions="x"/><g>{TEE}</g><path d="M10 20H90V90"/></switch>',
        f'<switch><path systemLanguage="xx" d="M10 20H90V90"/><g>{TEE}</g></switch>',
        BAR_ONLY + '<path d="M20 50H80" transform="rotate(90)" transform-origin="50 50"/>',
        BAR_ONLY
        + '<path d="M20 50H80" style="transform:rotate(90deg);transform-box:fill-box;transform-origin:center"/>',
        f'<filter id="a"><feMorphology radius="9999"/></filter><g filter="url(#a)" stroke-dasharray="9">{TEE}</g>',
        line("M10 20H90", width=0.01) + line("M50 20V80", width=5),
        line("M10 20H90") + line("M50 20V80", "yellow"),
        f'<g stroke="white">{TEE}</g>',
        f'{paper("#111")}<g stroke="white">{TEE}</g>{line("M70 60l9 9", "white")}{line("M70 60l9 9", "#111", 8)}',
        f'<rect x="5" y="5" width="90" height="85" rx="9" fill="#143" stroke="none"/><g stroke="#ffe">{TEE}</g>',
        f'<rect x="5" y="5" width="90" height="85"/><g stroke="#bbb" stroke-width="2">{TEE}</g>',
        f'<g style="stroke:currentColor">{TEE}</g>',
        '<g stroke="none"><path class="a b" d="M10 20H90M50 20V80"/></g><style>@import url(//a);'
        "@font-face{src:url(a//b)} /* { */ .b{stroke:red !important} @media print{.c{} .b{stroke:none}}</style>",
    ],
)
def test_every_way_to_write_a_tee_gives_its_strokes(body):
    assert_strokes(svg(body), BAR, STEM)


@pytest.mark.parametrize(
    "extra",
    [
        *(f'<{tag}><path d="M0 0 9 9"/></{tag}>' for tag in ("defs", "symbol", "marker", "mask", "clipPath")),
        *(
            f'<g {hiding}><path d="M0 0 9 9"/></g>'
            for hiding in ('display="none"', 'style="visibility:hidden"', 'opacity="0"', 'stroke-opacity="0"')
        ),
        '<style>.a{display:none}</style><image class="a" href="a.png"/><path class="a" d="M0 0 9 9"/>',
        '<path d="M0 0 9 9" stroke-width="0"/><path d="M0 0 9 9" stroke="transparent"/>',
        '<path/><path d=""/><polyline/><rect/><circle/><path d="M5 5h0"/>',
        '<text x="5" y="5">1<tspan>2</tspan></text><title>T</title>',
        '<rect width="100%" height="100%" fill="ivory"/>',
        '<path d="M0 0H100V100H0z" fill="white" stroke="white"/>',
        '<g opacity="0"><path d="M0 0 9 9" opacity="1"/></g><path d="M900 700l9 9"/>',
        '<style>.a path{display:none}</style><g class="a"><path d="M0 0 9 9"/></g>',
        '<path d="M70 60l9 9"/><rect x="65" y="55" width="20" height="20" fill="white" stroke="none"/>',
        line("M70 60l9 9") + line("M70 60l9 9", "white"),
        paper("#fdf6e3") + line("M70 60l9 9") + line("M70 60l9 9", "white", 9),
        line("M50 80V20") + line("M50 80V20", "white", 9),
        f'<mask id="m">{paper("white")}{line("M50 80V20", width=9)}</mask><path mask="url(#m)" d="M50 80l1-60"/>',
        line("M5 50H95", "yellow", 12),
        line("M0 30H100M0 60H100", "#40a0ff", 0.4) + line("M8 0V100", "#ff0080", 0.4),
        line("M0 50H100M50 0V100", "#888", 0.5, 'stroke-dasharray="2"'),
        "".join(f'<circle cx="{x}" cy="60" r=".5" fill="#ccc" stroke="none"/>' for x in range(5, 99, 9)),
        '<pattern id="p" width=".2" height=".2"><path d="M0 9H20" stroke="gray"/></pattern>' + paper("url(#p)"),
    ],
)
def test_what_is_hidden_or_is_paper_is_no_stroke(extra):
    assert_strokes(svg(extra + TEE), BAR, STEM)


@pytest.mark.parametrize(
    "extra",
    [
        line("M5 50H95", "#ffeb3b", 20, 'stroke-opacity=".3"'),
        line("M20 50H80", "lime", 9, 'style="mix-blend-mode:multiply"'),
        '<rect x="20" y="40" width="60" height="20" fill="magenta" opacity=".5" stroke="none"/>',
        line("M0 30H100M0 60H100", "#cde", 0.5),
        '<circle cx="50" cy="80" r="2" fill="black"/>',
    ],
)
def test_a_highlighter_a_rule_or_a_marker_over_the_ink_leaves_it_whole(extra):
    assert_strokes(svg(TEE + extra), BAR, STEM)


@pytest.mark.parametrize(
    ("stem", "pieces"),
    [
        (line("M50 20V95") + line("M40 90H60", "white", 20), [STEM]),
        (line("M50 20V80") + line("M40 50H60", "white", 10), [[[50, 20], [50, 45]], [[50, 55], [50, 80]]]),
        (line("M50 20V80") + line("M40 50H60", "white", 1.5), [STEM]),
        (
            '<clipPath id="c"><rect width="99" height="80"/></clipPath><path clip-path="url(#c)" d="M50 20V900"/>',
            [STEM],
        ),
        ('<svg height="80"><path d="M50 20V900"/></svg>', [STEM]),
        ('<path d="M50 20V1e9"/>', [[[50, 20], [50, 100]]]),
    ],
)
def test_a_stroke_ends_where_it_stops_showing(stem, pieces):
    assert_strokes(svg(BAR_ONLY + stem), BAR, *pieces, within=0.7)


SEGMENTS = [
    '<line x1="{0}" y1="{1}" x2="{2}" y2="{3}" stroke-width="1.{n}" stroke-opacity=".{n}9"/>',
    '<path d="M {0},{1} C {0},{1} {2},{3} {2},{3}" stroke-width="2.{n}"/>',
    '<g><polyline points="{0},{1} {2},{3}" stroke="rgb({n}0, 0, 0)"/></g>',
]


def in_segments(template, stroke):
    points = np.linspace(*stroke, 11)
    return "".join(template.format(*points[n], *points[n + 1], n=n) for n in range(10))


@pytest.mark.parametrize("template", SEGMENTS)
def test_segments_are_joined_into_their_strokes(template):
    paths = read_svg(svg(in_segments(template, BAR) + in_segments(template, STEM))).paths
    np.testing.assert_allclose([path[[0, -1]] for path in paths], [BAR, STEM])


def test_discs_that_overlap_are_a_stroke():
    body = "".join(f'<circle cx="{x}" cy="20" r="2"/>' for x in range(10, 91))
    assert_strokes(svg(body, 'viewBox="0 0 100 100"'), [[x, 20] for x in range(10, 91)])


def test_strokes_that_only_meet_stay_apart():
    foot = [[50, 80], [90, 80]]
    assert_strokes(
        svg('<path d="M50 20V80"/><path d="M50 80H90"/><path d="M90 80 60 20"/>'), STEM, foot, [[90, 80], [60, 20]]
    )
    grouped = "".join(f"<g>{in_segments(SEGMENTS[0], stroke)}</g>" for stroke in (STEM, foot))
    np.testing.assert_allclose([path[[0, -1]] for path in read_svg(svg(grouped)).paths], [STEM, foot])


def test_a_sketchy_double_line_is_one_stroke_and_close_parallels_are_two():
    assert len(read_svg(svg('<path d="M10 20C30 19 70 21 90 20M9 21C30 21 70 19 91 19"/>')).paths) == 1
    assert len(read_svg(svg('<path d="M10 20H90M10 24H90"/>')).paths) == 2


@pytest.mark.parametrize("radius", [1, 10])
def test_a_colon_is_two_dots(radius):
    data = svg("".join(f'<circle cx="50" cy="{y}" r="{radius}"/>' for y in (30, 70)), 'viewBox="0 0 100 100"')
    assert_strokes(data, [[50, 30]], [[50, 70]])


@pytest.mark.parametrize("style", ["default", "dark_background", "ggplot"])
def test_a_plot_gives_its_lines_without_its_axes(style):
    with matplotlib.style.context(style):
        axes = Figure().subplots(subplot_kw={"title": "Tee", "aspect": 1})
        for stroke in (BAR, STEM):
            axes.plot(*np.transpose(stroke), "o-", label="stroke")
        axes.legend()
        axes.invert_yaxis()
        axes.figure.savefig(file := io.BytesIO(), format="svg")
    points = np.array(read_svg(file.getvalue()).paths)
    points -= points[0, 0]
    np.testing.assert_allclose(points * 80 / points[0, 1, 0] + BAR[0], [BAR, STEM], atol=0.01)


def bitmap(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return (
        f'<image width="100" height="100" href="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"/>'
    )


def tee_pixels():
    pixels = np.full((100, 100), 255, np.uint8)
    pixels[18:22, 10:90] = pixels[20:80, 48:52] = 0
    return pixels


@pytest.mark.parametrize(
    "body",
    [
        '<path d="M10 18H90V22H52V80H48V22H10z"/>',
        '<rect x="10" y="18" width="80" height="4"/><rect x="48" y="20" width="4" height="60"/>',
        paper("navy") + '<path fill="white" d="M10 18H90V22H10z"/>' + line("M50 20V78", "white", 4),
        bitmap(tee_pixels()),
        f'<pattern id="p" width="1" height="1">{bitmap(tee_pixels())}</pattern>' + paper("url(#p)"),
    ],
    ids=range(5),
)
def test_outlines_and_bitmaps_are_read_as_the_picture_that_they_make(body):
    seen = frame_picture(decode_image(read_svg(svg(body, 'viewBox="0 0 100 100"')))).image
    tee = frame_drawing(gns.Drawing([BAR, STEM])).image
    assert (seen & tee).sum() / (seen | tee).sum() > 0.6


def test_a_blank_bitmap_is_paper():
    assert_strokes(svg(bitmap(np.full((9, 9), 240, np.uint8)) + TEE), BAR, STEM)


@pytest.mark.parametrize("link", ["{}", "file://{}", "#/../{}"])
def test_no_other_file_is_opened(tmp_path, link):
    Image.new("L", (9, 9), 255).save(tmp_path / "white.png")
    image = f'<image width="100" height="100" xlink:href="{link.format(tmp_path / "white.png")}"/>'
    with pytest.raises(InputError, match="another file"):
        read_svg(svg(image + TEE))
    with pytest.raises(InputError, match="no visible strokes"):  # The white file would have let the ink through.
        read_svg(svg(f'<mask id="m">{image}</mask><g mask="url(#m)">{TEE}</g>'))


def test_a_vast_page_costs_no_more_than_its_ink():
    assert_strokes(svg(TEE + line("M70 60l9 9", "white"), f'width="1e9" height="1e9" {PEN}'), BAR, STEM)


@pytest.mark.parametrize("limit", ["MAX_SECONDS", "MAX_BYTES"])
def test_a_rendering_is_stopped_at_its_limits(limit, monkeypatch):
    monkeypatch.setattr(svg_render, limit, -1)
    with pytest.raises(InputError, match="too complex"):
        read_svg(svg(paper("white") + TEE))


LETTERS = [[[40, 40], [160, 40]], [[100, 40], [100, 170]], [[280, 40], [280, 170], [370, 170]]]
WORD = line("M40 40H160M100 40V170M280 40V170H370", width=4)


@pytest.mark.parametrize("size", [500, 5])
def test_several_characters_are_refused_split_or_taken_whole(tmp_path, size):
    path = tmp_path / "word.svg"
    path.write_bytes(svg(WORD, f'width="{size}" viewBox="0 0 500 200" fill="none"'))
    with pytest.raises(InputError, match="page of 2"):
        gns.parse(path)
    with pytest.raises(InputError, match="page of 2"):
        gns.score(path)
    for split, expected in ((True, [LETTERS[:2], LETTERS[2:]]), (False, [LETTERS])):
        found = [each.item for each in gns.read([path], split=split)]
        for character, strokes in zip(found, expected, strict=True):
            assert (framed(character, FRAME).image == frame_drawing(gns.Drawing(strokes)).image).mean() > 0.999
            assert size == 5 or [each.tolist() for each in character.drawing.paths] == strokes


def test_a_box_that_cuts_a_stroke_is_read_from_the_picture():
    page = character_of(next(read_pasted(svg(WORD, 'width="500" height="200" fill="none"').decode())))
    tee, cut = pages.split(page, [Box(20, 20, 180, 190), Box(260, 20, 300, 150)])
    assert (len(tee.drawing.paths), tee.picture, cut.drawing, cut.picture) == (2, None, None, page.picture)


@pytest.mark.parametrize(
    "d",
    [
        "M25 15Q27 70 12 92M52 20V80M85 12V95",
        "M22 22H78M28 52H72M10 86H92",
        "M18 28Q18 75 38 76M72 32Q90 50 90 68",
        "M52 10V92L42 84M28 42 12 72M74 42 92 72",
        "M20 15V92M46 36H90M70 14V80Q40 95 48 74Q70 68 92 88",
        "M50 30h2M50 70h2",
        "M34 10H66V40H34zM10 58H42V90H10zM58 58H90V90H58z",
    ],
    ids=list("川三い小は:品"),
)
def test_a_character_of_separate_strokes_is_no_page(d):
    (only,) = read_pasted(svg(line(d, width=3)).decode())
    assert len(only.drawing.paths) == d.count("M") and not only.error


def test_units_and_the_view_box_scale_the_strokes_and_the_pen():
    data = svg(TEE, f'width="2in" height="2in" viewBox="10 20 96 96" stroke-width="3" {PEN}')
    assert_strokes(data, [[0, 0], [160, 0]], [[80, 0], [80, 120]])
    assert read_svg(data).pen_width == pytest.approx(6)


def test_a_size_in_ems_is_of_16_pixels():
    assert_strokes(
        svg(TEE, f'width="1em" height="1em" viewBox="0 0 160 160" {PEN}'), [[1, 2], [9, 2]], [[5, 2], [5, 8]]
    )


def test_closed_shapes_end_where_they_start():
    square = [[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]
    body = '<rect width="9" height="9"/><polygon points="0,0 9,0 9,9 0,9"/><path d="M0 0H9V9H0ZL5 5"/>'
    assert_strokes(svg(body), square, square, square, [[0, 0], [5, 5]])


@pytest.mark.parametrize("shape", ['<circle r="30"/>', '<path d="M30 0a30 30 0 11-60 0A30,30,0,1,1,30,0"/>'])
def test_a_skewed_circle_keeps_its_shape(shape):
    (path,) = read_svg(svg(f'<g transform="skewX(45)">{shape}</g>', PEN)).paths
    x, y = path[:, 0] - path[:, 1], path[:, 1]
    np.testing.assert_allclose(np.hypot(x, y), 30, atol=1e-3)
    assert np.ptp(np.unwrap(np.arctan2(y, x))) == pytest.approx(2 * np.pi)


def test_a_curve_follows_its_equation():
    (path,) = read_svg(svg('<path d="M-10 100Q0 -100 10 100"/>', PEN)).paths
    assert len(path) > 10
    np.testing.assert_allclose(path[:, 1], path[:, 0] ** 2, atol=1e-9)


@pytest.mark.parametrize(
    "dot",
    [
        *(f'<path stroke-linecap="round" d="M50 5{rest}"/>' for rest in ("h0", "z", "c0 0 0 0 0 0")),
        '<circle cx="50" cy="5" r="2" fill="black" stroke="none"/>',
    ],
)
def test_a_dot_is_one_point_in_its_turn(dot):
    assert_strokes(svg(dot + TEE), [[50, 5]], BAR, STEM)


def test_short_entities_and_prefixed_tags_are_read():
    data = b' <!DOCTYPE svg [<!ENTITY ink "stroke:red">]><s:svg><s:path style="&ink;" d="M10 20H90"/></s:svg>'
    assert_strokes(data, BAR)


def laughs(first, template):
    return first + "".join(template.format(level, level - 1) for level in range(1, 40))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (svg(paper("black") + TEE), "no visible strokes"),
        (svg("<text>A</text>"), "text.*PNG"),
        (svg('<image href="data:image/png;base64,AAAA"/>' + TEE), "no bitmap.*PNG"),
        (svg(""), "no visible strokes"),
        (svg(TEE, f'display="none" {PEN}'), "no visible strokes"),
        (svg(TEE)[:-9], "cut short"),
        (svg(TEE, prologue='<?xml version="1.0" encoding="nonesuch"?>'), "encoding"),
        (b"<plist/>", "not an SVG"),
        (svg('<path d="M0 0 9 9 NaN 5"/>'), "'NaN'"),
        *((svg(f'<path d="{d}"/>'), "unusable numbers") for d in ("M0 0 9", "L9 9", "M0 0H", "M0 0C1 1", "M0 0H1e308")),
        (svg(f'<g transform="scale(1e308) scale(1e308)">{TEE}</g>'), "unusable numbers"),
        (svg('<use href="other.svg#a"/>'), "not in the file"),
        (svg('<g id="a"><use href="#a"/></g>'), "refers to itself"),
        (svg("<g>" * 200 + "</g>" * 200), "nested too deeply"),
        (svg(laughs('<g id="0"/>', '<g id="{0}"><use href="#{1}"/><use href="#{1}"/></g>')), "too complex"),
        (svg(laughs("", '<mask id="{0}"><g mask="url(#{1})"/><g style="mask:url(#{1})"/></mask>')), "too complex"),
        (svg("<style>a g g g g g g g g g{fill:red}</style>" + "<g>" * 90 + "</g>" * 90), "too complex"),
        (svg("", prologue="<!DOCTYPE svg [" + laughs("", '<!ENTITY e{0} "&e{1};&e{1};">') + "]>"), "entities"),
        (svg("&a;", prologue='<!DOCTYPE svg [<!ENTITY a SYSTEM "other.xml">]>'), "other files"),
        (svg(f'<path d="M0 0{"h1" * svg_tree.MAX_TOKENS}"/>'), "too complex"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(data, words):
    with pytest.raises(InputError, match=words):
        read_svg(data)
