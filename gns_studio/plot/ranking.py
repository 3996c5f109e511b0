"""A figure of a query, its likeliest classes, and how each bends onto it."""

from collections.abc import Iterator

from matplotlib.colors import to_rgba

from gns_studio.io.sessions.items import Classification, Specimen
from gns_studio.plot.bending import MISFIT_COLOUR, MISFIT_SIZE, Bending, plain
from gns_studio.plot.page import RULE, Page, styled
from gns_studio.plot.panels import LINE, Square, draw_captions, draw_ink, draw_picture
from gns_studio.plot.stills import FULL_WIDTH
from gns_studio.plot.subjects import about
from gns_studio.plot.words import percent_text

_CLASSES = 5
_SIDE = FULL_WIDTH / (_CLASSES + 1)
_MARGIN = 6


@styled
def ranking_figure(item: Classification, query: Specimen, suffix: str) -> Iterator[bytes]:
    assert query.glyph and query.ranking
    matches = query.ranking.matches[:_CLASSES]
    page = Page(_SIDE * (len(matches) + 1), 2 * (_SIDE + LINE + _MARGIN))
    square = Square(0, _MARGIN, _SIDE)
    page.boxes([(_MARGIN, 2 * _MARGIN, _SIDE - 2 * _MARGIN, _SIDE - 2 * _MARGIN)], edge=RULE)
    draw_ink(page, square, plain(query.glyph))
    truth = f"truly {query.label}" if query.label else ""
    draw_captions(page, square, query.name, "nothing fits well" if query.ranking.nothing_fits else truth)
    for column, match in enumerate(matches, 1):
        square, example = Square(column * _SIDE, _MARGIN, _SIDE), item.examples[match.example].glyph
        assert example
        draw_ink(page, square, plain(example))
        draw_captions(page, square, match.label, percent_text(match.probability))
        if match.fit:
            below, bending = square._replace(y=square.y + _SIDE + 2 * LINE), Bending(query.glyph, match.fit)
            page.discs(list(below.at(bending.misfits)), MISFIT_SIZE * _SIDE, to_rgba(MISFIT_COLOUR, 0.35))
            draw_picture(page, below, bending.picture())
        yield b""
    yield page.saved(suffix, about(item.provenances, score=item.score.value))
