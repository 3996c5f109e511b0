import numpy as np
import pytest

from gns_studio.errors import InputError
from gns_studio.files import svg_tree
from gns_studio.files.svg import read_svg

PEN = 'fill="none" stroke="black"'
BAR, STEM = [[10, 20], [90, 20]], [[50, 20], [50, 80]]
TEE = '<path d="M10 20H90"/><path d="M50 20V80"/>'
BAR_ONLY = '<path d="M10 20H90"/>'


def svg(body, root=f'width="100" height="100" {PEN}', prologue=""):
    return f'{prologue}<svg xmlns="http://www.w3.org/2000/svg" {root}>{body}</svg>'.encode()


def assert_strokes(data, *expected):
    paths = read_svg(data).paths
    assert len(paths) == len(expected)
    for path, points in zip(paths, expected, strict=True):
        np.testing.assert_allclose(path, points, atol=1e-3)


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
        f'<g stroke="url(#gradient)">{TEE}</g>',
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
        '<path d="M0 0H100V100H0z" fill="navy" stroke="none"/>',
    ],
)
def test_what_is_hidden_or_is_paper_is_no_stroke(extra):
    assert_strokes(svg(extra + TEE), BAR, STEM)


def test_units_and_the_view_box_scale_the_strokes_and_the_pen():
    data = svg(TEE, f'width="2in" height="2in" viewBox="10 20 96 96" stroke-width="3" {PEN}')
    assert_strokes(data, [[0, 0], [160, 0]], [[80, 0], [80, 120]])
    assert read_svg(data).pen_width == pytest.approx(6)


def test_closed_shapes_end_where_they_start():
    square = [[0, 0], [9, 0], [9, 9], [0, 9], [0, 0]]
    body = '<rect width="9" height="9"/><polygon points="0,0 9,0 9,9 0,9"/><path d="M0 0H9V9H0ZL5 5"/>'
    assert_strokes(svg(body), square, square, square, [[0, 0], [5, 5]])


@pytest.mark.parametrize("shape", ['<circle r="30"/>', '<path d="M30 0a30 30 0 11-60 0A30,30,0,1,1,30,0"/>'])
def test_a_skewed_circle_keeps_its_shape(shape):
    (path,) = read_svg(svg(f'<g transform="skewX(45)">{shape}</g>')).paths
    x, y = path[:, 0] - path[:, 1], path[:, 1]
    np.testing.assert_allclose(np.hypot(x, y), 30, atol=1e-3)
    assert np.ptp(np.unwrap(np.arctan2(y, x))) == pytest.approx(2 * np.pi)


def test_a_curve_follows_its_equation():
    (path,) = read_svg(svg('<path d="M-10 100Q0 -100 10 100"/>')).paths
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
        (svg('<path d="M0 0H9V9z"/>', ""), "filled outlines.*PNG"),
        (svg('<rect width="9" height="9" fill="red" stroke="none"/>' + TEE), "mixes.*PNG"),
        (svg("<text>A</text>"), "text.*PNG"),
        (svg('<image href="data:image/png;base64,AAAA"/>' + TEE), "bitmap.*PNG"),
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
        (svg("", prologue="<!DOCTYPE svg [" + laughs("", '<!ENTITY e{0} "&e{1};&e{1};">') + "]>"), "entities"),
        (svg("&a;", prologue='<!DOCTYPE svg [<!ENTITY a SYSTEM "other.xml">]>'), "other files"),
        (svg(f'<path d="M0 0{"h1" * svg_tree.MAX_TOKENS}"/>'), "too complex"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(data, words):
    with pytest.raises(InputError, match=words):
        read_svg(data)
