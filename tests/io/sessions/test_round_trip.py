from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import arrays

from gns_studio.core.framing import Adjustment, Box
from gns_studio.core.geometry import FRAME, Drawing, Transform
from gns_studio.core.records import Group, HeatMap, Intervals, Measurement, Plot, Series, Sheet, Table
from gns_studio.core.spline import Stroke
from gns_studio.inference.move_kinds import MOVES, ChainSettings, Move
from gns_studio.inference.parse import Parse, ParseResult, Parts, Program, SevenTerms
from gns_studio.io.sessions.items import Character, Exemplars, Experiment, HandEdit, Parsed, Pinned, Provenance, Samples
from gns_studio.io.sessions.storage import read_session, write_session
from gns_studio.model.distributions import Mixture
from gns_studio.model.joint import Calibration, Terms
from gns_studio.model.prior import Choice, Token, Trace
from gns_studio.settings import MAX_SEED
from tests.sessions import assert_same, more_items

AWKWARD = ["\0", "a\0", "\0\0b", " ", "a/b", "\r\n", "\ufeff", "\udc80", "\ud83d\ude00", "\xc0\x80", "😀", "e\u0301"]


def several(strategy, least=0):
    return st.lists(strategy, min_size=least, max_size=2).map(tuple)


def maybe(strategy):
    return strategy | st.none()


def points(bound):
    return arrays(np.float64, st.tuples(st.integers(1, 4), st.just(2)), elements=st.floats(-bound, bound))


texts = several(st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=()))).map("".join)
numbers, shares, counts, flags = st.floats(allow_nan=False), st.floats(0.01, 1), st.integers(0, MAX_SEED), st.booleans()
strokes, terms = (
    several(st.builds(Stroke, points(200))),
    st.builds(Terms, *[numbers] * 4) | st.builds(SevenTerms, *[numbers] * 7),
)
provenances = st.builds(Provenance, texts, texts, st.builds(Calibration, *[shares] * 5, st.floats(0, 0.5)), counts)
adjustments = st.builds(Adjustment, maybe(st.builds(Box, *[counts] * 4)), maybe(st.floats(0, 1)), maybe(flags))
program_parts = (strokes, strokes, several(several(counts)), numbers, numbers)
parses = st.builds(Parse, *program_parts, shares, terms, st.floats(0, 1))
images = counts.map(lambda seed: np.random.default_rng(seed).random((FRAME.size, FRAME.size)) < 0.1)
transforms = st.builds(Transform, shares, st.tuples(numbers, numbers))
parts = several(st.builds(Parts, shares, several(parses, 1)))
results = st.builds(ParseResult, several(parses, 1), parts, numbers, images, transforms, maybe(parses), st.none())
moves = st.sampled_from([frozenset(MOVES), frozenset(["nudge"]), frozenset([Move.SPLIT, Move.MERGE])])


@st.composite
def drawings(draw):
    paths = draw(several(points(1e15)))
    times = [draw(arrays(np.float64, len(path))) for path in paths] if paths and draw(flags) else None
    return Drawing(paths, times, draw(shares))


@st.composite
def groups(draw):
    pictures = np.array(draw(several(images)), bool).reshape(-1, FRAME.size, FRAME.size)
    return Group(draw(texts), pictures, tuple(draw(texts) for _ in pictures) if draw(flags) else ())


@st.composite
def heat_maps(draw):
    group = draw(groups())
    return HeatMap(draw(texts), draw(texts), group, draw(arrays(np.float64, (len(group.images),) * 2)))


@st.composite
def tables(draw):
    columns = draw(several(texts, 1))
    return Table(draw(texts), columns, draw(several(st.tuples(*[maybe(texts | counts | numbers)] * len(columns)))))


@st.composite
def choices(draw):
    size = draw(st.integers(1, 50))
    mixture = Mixture(*(draw(arrays(np.float64, (size, *shape))) for shape in ((), (2,), (3,))))
    return Choice("start", draw(arrays(np.float64, 2)), mixture, draw(numbers), draw(flags))


measurements = st.builds(Measurement, texts, texts, maybe(numbers | counts), texts, maybe(st.tuples(numbers, numbers)))
records = st.one_of(
    measurements,
    st.builds(Intervals, texts, texts, several(measurements), maybe(numbers)),
    st.builds(Sheet, texts, several(groups()), st.integers(1, 20)),
    heat_maps(),
    st.builds(Plot, texts, texts, texts, several(st.builds(Series, texts, points(1e15), flags))),
    tables(),
)
experiments = st.builds(Experiment, texts, texts, several(texts), st.lists(records).map(tuple), provenances, texts)
traces = several(st.builds(Trace, strokes, several(choices()), shares), 1)
samples = st.builds(Samples, texts, st.just("alphabet"), traces, provenances, prior=texts, like=several(strokes))


def any_item(real):
    """Items made up field by field, and real items under other names."""
    chains = real[0].runs[0]
    runs = st.builds(
        replace,
        st.just(chains),
        diagnosis=maybe(st.just(chains.diagnosis)),
        settings=st.builds(ChainSettings, st.just(chains.run.chains), counts, maybe(st.floats(0, 1)), moves, flags),
        start=strokes,
        provenance=provenances,
    )
    characters = st.builds(
        Character,
        **dict.fromkeys(("name", "notes", "source", "error"), texts),
        picture=maybe(st.binary()),
        adjustment=adjustments,
        drawing=maybe(drawings()),
        parsed=maybe(st.builds(Parsed, results, counts, flags, provenances, adjustments)),
        edit=maybe(st.builds(HandEdit, texts, strokes, strokes, counts)),
        pinned=maybe(st.builds(Pinned, texts, parses | st.builds(Program, *program_parts, shares), terms, provenances)),
        runs=several(runs),
        exemplars=maybe(st.builds(Exemplars, several(st.builds(Token, strokes, counts)), shares, provenances)),
    )
    renamed = st.builds(replace, st.sampled_from(real), name=texts, notes=texts)
    return characters | experiments | samples | renamed | st.sampled_from(real)


@pytest.fixture(scope="module")
def real(items, model):
    return (*items, *more_items(model))


def reopened(folder, items, shown=-1):
    write_session(folder / "a.h5", items, shown)
    return read_session(folder / "a.h5")


def test_any_session_survives_saving_and_opening(real, tmp_path):
    @settings(max_examples=20)
    @given(st.lists(any_item(real), max_size=6), st.data())
    def check(items, data):
        shown = data.draw(st.integers(-1, len(items) - 1))
        stored = reopened(tmp_path, items, shown)
        assert_same((stored.items, stored.shown), (tuple(items), shown))

    check()


def test_an_empty_session_and_one_of_every_kind_twice_over_survive(real, tmp_path):
    for items in ((), real * 2):
        assert_same(reopened(tmp_path, items).items, items)


def test_awkward_text_survives_wherever_there_is_text(tmp_path):
    items = tuple(Character(text, text, text, error=text) for text in ["", *AWKWARD, "long" * 100_000])
    assert_same(reopened(tmp_path, items).items, items)


def test_the_characters_of_a_page_share_one_copy_of_it(tmp_path):
    page = np.random.default_rng(0).bytes(500_000)
    first, *others = reopened(tmp_path, [Character("a", picture=bytes(bytearray(page))) for _ in range(10)]).items
    assert first.picture == page and all(other.picture is first.picture for other in others)
    assert (tmp_path / "a.h5").stat().st_size < 2 * len(page)
