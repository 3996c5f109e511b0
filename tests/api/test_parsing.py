from itertools import combinations

import numpy as np
import pytest

import gns_studio
from gns_studio import Drawing, GNSError
from gns_studio.core.geometry import FRAME, Transform, length
from gns_studio.core.render import bitmap
from gns_studio.inference.agreement import Outline, overlap
from gns_studio.inference.parsing import best_glyph
from gns_studio.io.examples import example_drawings
from gns_studio.model.likelihood import log_likelihood
from tests.support import CROSS, TEE, line, ring

EXAMPLES = example_drawings()


def parse(source, **options):
    return gns_studio.parse(source, **options).result


def on_source(result, rank=0):
    return [result.to_source(stroke.curve) for stroke in result.parses[rank].strokes]


@pytest.mark.parametrize("name", EXAMPLES)
def test_five_different_parses_fit_and_report_their_true_scores(model, name):
    result = parse(EXAMPLES[name])
    weights = [each.weight for each in result.parses]
    assert len(weights) >= 5 - (name == "Dotted bowl")  # Parses that differ only in their dots look alike.
    assert weights == sorted(weights, reverse=True) and sum(weights) + result.other == pytest.approx(1)
    assert sum(parts.weight for parts in result.parts) <= 1
    for parts in result.parts:
        assert sum(each.weight for each in parts.orders) <= parts.weight + 1e-9
    scales = [sum(each.terms) - np.log(each.weight) for each in result.parses]
    assert np.ptp(scales) < 1e-6
    assert not any(a.outline.same_program(b.outline) for a, b in combinations(result.parses, 2))
    for each in result.parses:
        assert each.fit == overlap(bitmap([stroke.curve for stroke in each.strokes]), result.image) > 0.8
        assert each.log_likelihood == pytest.approx(log_likelihood(each.strokes, result.image, FRAME))
        assert each.log_prior == pytest.approx(model.prior.score([each.concept])[0], abs=0.01)


@pytest.mark.parametrize("transform", [Transform(), Transform(0.05, (1, 1)), Transform(30, (-4000, 900))])
def test_a_tee_is_found_where_it_was_drawn(transform):
    result = parse(Drawing(TEE).transformed(transform))
    assert Outline.of([transform.inverse()(curve) for curve in on_source(result)]).same_strokes(Outline.of(TEE))


def test_an_ambiguous_character_has_real_alternatives():
    first, second = parse(Drawing(CROSS)).parses[:2]
    assert first.outline.same_strokes(second.outline) and second.weight > 0.1


def test_the_parser_cannot_see_the_order_drawn():
    one, other = parse(Drawing(TEE)), parse(Drawing([path[::-1] for path in TEE[::-1]]))
    assert [each.weight for each in one.parses] == [each.weight for each in other.parses]


def test_one_dot_has_one_parse():
    result = parse(Drawing([[[7, 90]]]))
    assert [each.weight for each in result.parses] == [result.space.share] and result.ambiguity == 0
    np.testing.assert_allclose(on_source(result), [[[7, 90]]], atol=0.6)


def test_dots_are_strokes_of_their_own():
    lengths = sorted(map(length, on_source(parse(EXAMPLES["Dotted bowl"]))))
    assert len(lengths) == 3 and lengths[1] < 3 < lengths[2]


def test_a_loop_is_one_closed_stroke():
    (curve,) = on_source(parse(Drawing([ring()])))
    assert length(curve) == pytest.approx(length(ring()), rel=0.06) and np.linalg.norm(curve[0] - curve[-1]) < 6


def test_a_retraced_line_is_recovered():
    arch = np.column_stack([52 - 18 * np.cos(np.linspace(0, np.pi)), 66 - 16 * np.sin(np.linspace(0, np.pi))])
    letter_h = Drawing([np.vstack([line(34, 20, 34, 84, 34, 66), arch, line(70, 66, 70, 84)])])
    result = parse(letter_h)
    truth = Outline.of(letter_h.transformed(result.to_source.inverse()).paths)
    assert any(each.outline.same_program(truth) for each in result.parses)


@pytest.mark.parametrize(("strokes", "points"), [(1, 25), (1, 600), (30, 2), (12, 4)])
def test_a_scribble_gets_a_result_or_a_sentence(strokes, points):
    scribble = Drawing(np.random.default_rng(0).uniform(0, 100, (strokes, points, 2)))
    try:
        assert 0 <= sum(each.weight for each in parse(scribble).parses) <= 1
    except GNSError as error:
        assert "Try fewer strokes" in str(error)


def test_too_many_marks_are_refused():
    with pytest.raises(GNSError, match="more than 40 strokes"):
        parse(Drawing([[[x, y]] for x in range(7) for y in range(7)]))


def test_the_plain_posterior_has_no_habit_and_nothing_outside_it():
    result = parse(Drawing(TEE), plain=True)
    assert result.parses[0].terms.habit == 0 and result.space.share == 1


def test_what_was_really_drawn_has_a_weight_whether_or_not_it_is_listed():
    usual, backwards = (parse(Drawing(paths), k=1) for paths in (TEE, [path[::-1] for path in TEE[::-1]]))
    assert usual.drawn is usual.parses[0] and 0 < backwards.drawn.weight < 0.05
    listed = next(each for each in parse(Drawing(TEE), k=50).parses if each.walks == backwards.drawn.walks)
    assert backwards.drawn.weight == pytest.approx(listed.weight, rel=0.1)
    assert parse(Drawing([line(20, 50, 50, 50), line(50, 50, 80, 50)])).drawn is None


def test_classification_starts_from_the_best_parse(model):
    for drawing in EXAMPLES.values():
        result = parse(drawing)
        glyph = best_glyph(model, result.image, 0)
        assert Outline.of([stroke.curve for stroke in glyph.strokes]).same_program(result.parses[0].outline)


@pytest.mark.parametrize("k", [1, 12])
def test_k_parses_are_given(k):
    assert len(parse(EXAMPLES["Capital A"], k=k).parses) == k


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (Drawing(), {}, "no ink"),
        (TEE, {}, "look like points"),
        (Drawing(TEE), {"k": 0}, "k must be"),
        (Drawing(TEE), {"k": 2.5}, "whole number"),
        (Drawing(TEE), {"seed": -1}, "seed"),
        (Drawing(TEE), {"model": "weights.safetensors"}, "no weights file"),
    ],
)
def test_bad_arguments_say_what_to_do(source, options, words):
    with pytest.raises(GNSError, match=words):
        parse(source, **options)


def test_the_public_api_is_whole():
    assert all(callable(getattr(gns_studio, name)) for name in gns_studio.__all__)
    assert not hasattr(gns_studio, "nothing")
