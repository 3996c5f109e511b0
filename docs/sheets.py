"""Draw the sheet of docs/results.md: `python docs/sheets.py OMNIGLOT`. Each row is the first of its seed, unpicked."""

import sys
from pathlib import Path

import gns_studio as gns
from gns_studio.api.data import alphabets_in
from gns_studio.api.parse_results import Ink
from gns_studio.core.geometry import FRAME
from gns_studio.io.examples import example_drawings
from gns_studio.plot.marks import MUTED, Square, draw_ink
from gns_studio.plot.page import CAPTION, Page, styled
from gns_studio.plot.picture import Picture, View

ACROSS, SIDE, LEFT, SEED = 14, 62, 190, 0


def rows(omniglot):
    for name, prior in (("GNS", "gns"), ("BPL-style", "bpl")):
        concepts = gns.sample(3 * ACROSS, prior=prior, seed=SEED)
        yield from ((name * (not row), concepts[row * ACROSS : (row + 1) * ACROSS]) for row in range(3))
    *_, alphabets = alphabets_in(omniglot, ["background"])
    for name in ("Korean", "Braille", "Sanskrit", "Latin"):
        (alphabet,) = (each for each in alphabets if name in each.title)
        yield f"Like ten of {name}", gns.sample(ACROSS, like=list(map(Ink, alphabet.examples())), seed=SEED)
    examples = list(example_drawings().items())
    yield "Like the five below", gns.sample(ACROSS, like=[each for _, each in examples[:5]], seed=SEED)
    yield from ((f"{name}, again", gns.exemplars(drawing, ACROSS, seed=SEED)) for name, drawing in examples[:5])


@styled
def sheet(made):
    page = Page(LEFT + ACROSS * SIDE, len(made) * SIDE, density=1.4)
    for row, (label, cells) in enumerate(made):
        page.text(6, (row + 0.6) * SIDE, label, CAPTION, MUTED)
        for column, each in enumerate(cells):
            curves = [stroke.curve for stroke in each.strokes]
            picture = Picture(View.around(curves, FRAME.size * 0.9).scaled(curves))
            draw_ink(page, Square(LEFT + column * SIDE, row * SIDE, SIDE), picture)
    yield page.saved(".png", f'{{"seed": {SEED}}}')


if __name__ == "__main__":
    Path(__file__).with_name("sheets.png").write_bytes(b"".join(sheet(list(rows(Path(sys.argv[1]))))))
