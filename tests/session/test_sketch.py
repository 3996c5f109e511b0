import numpy as np

from gns_studio.ink.drawing import Drawing
from gns_studio.session.sketch import Sketch
from tests.support import TEE, line


def add(sketch, path):
    sketch.add_stroke(path, np.arange(len(path), dtype=float))


def test_undo_and_redo_cover_strokes_and_clearing():
    sketch, counts = Sketch(), []
    for path in TEE:
        add(sketch, path)
    for step in (sketch.clear, sketch.clear, *[sketch.undo] * 4, *[sketch.redo] * 4):
        step()
        counts.append(len(sketch.drawing.paths))
    assert counts == [0, 0, 2, 1, 0, 0, 1, 2, 0, 0]


def test_a_new_stroke_ends_redo_and_keeps_its_times():
    sketch = Sketch()
    add(sketch, TEE[0])
    sketch.undo()
    add(sketch, TEE[1])
    assert not sketch.can_redo and [len(times) for times in sketch.drawing.times] == [len(TEE[1])]


def test_a_character_that_leaves_the_page_is_shrunk_onto_it():
    sketch = Sketch()
    sketch.replace(Drawing(TEE))
    np.testing.assert_array_equal(sketch.drawing.paths[0], TEE[0])
    sketch.replace(Drawing([line(-40, 50, 130, 60)]))
    assert sketch.drawing.paths[0].min() > 0 and sketch.drawing.paths[0].max() < 104
