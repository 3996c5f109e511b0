"""Draw characters and concepts again, and write them as a data set."""

import io
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from itertools import chain, count, groupby, islice
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, cast

from PIL import Image

from gns_studio.api.display import Streamed
from gns_studio.api.parse_results import Parses
from gns_studio.api.parsing import each_of, parser
from gns_studio.api.progress import progress_bar
from gns_studio.api.reading import Inputs, Source, ink_of
from gns_studio.api.results import Concept, Exemplar
from gns_studio.api.workers.jobs import Failed
from gns_studio.api.workers.pool import AnyWorkers, Workers, open_workers
from gns_studio.api.workers.resume import digest
from gns_studio.core.geometry import Frame
from gns_studio.core.pen import Pen
from gns_studio.domains.models import AnyModel
from gns_studio.errors import InputError
from gns_studio.io.datasets import writing
from gns_studio.io.sessions.items import Character, Exemplars, Provenance
from gns_studio.model.exemplars import check_tokens, tokens_at, tokens_of
from gns_studio.model.prior import Token, Type
from gns_studio.model.weights import Model
from gns_studio.settings import EXEMPLARS, MAX_SIZE, MIN_SIZE, PARSES, VARIABILITY, check_range

_CHUNK = 100
_THINNEST, _BROADEST = 0.25, 0.25
"""A pen's least width in pixels, and its greatest as a share of the image's side."""

_Types: TypeAlias = tuple[list[Type], list[float]]
"""With their weights."""


@Streamed
def exemplars(
    source: Source,
    n: int = EXEMPLARS,
    *,
    variability: float = VARIABILITY,
    seed: int = 0,
    model: AnyModel = None,
    plain: bool = False,
    split: bool | None = None,
    out: str | PathLike[str] | None = None,
    size: int | None = None,
    pen: float | None = None,
    workers: AnyWorkers = 1,
) -> Generator[Exemplar | Parses, None, None]:
    """Draw `n` new examples of each character, from its parses; or of each concept or parse, from its own strokes.

    With no `variability`, they are those very strokes. The folder `out` gets a data set: a folder of PNGs for each
    class, `size` pixels a side, with lines `pen` pixels wide. By default, both are the model's.
    """
    check_tokens(n, variability, seed)
    with open_workers(model, workers) as pool, ExitStack() as stack:
        inputs = Inputs(source, split, pool.model.frame)
        ink, made = _pen(pool.model.frame, out, size, pen), Provenance.of(pool.model, seed)
        originals = _originals(pool, inputs, parser(pool.model, PARSES, seed, plain))
        folder, first = None, list(islice(originals, 1))
        of_concepts = any(isinstance(each, Concept) for each in first)
        if ink and out and first:
            settings = {"seed": seed} | _origin(first[0], inputs, Path(out), split, plain)
            settings |= {"variability": variability, "model": pool.model.sha256, "exemplars": n, "size": ink.size}
            settings |= {"pen": ink.width} | ({} if settings["seed"] == seed else {"exemplar_seed": seed})
            columns = ("concept", "exemplar") if of_concepts else ("name", "source", "exemplar", "parse")
            folder = stack.enter_context(writing(Path(out), settings, columns, n))
        jobs = (
            (each, (*_types(each), start, min(start + _CHUNK, n)))
            for each in chain(first, originals)
            for start in range(0, 1 if each.error else n, _CHUNK)
        )
        # Without images, drawing again is as quick as reading back.
        parts = pool.beside(partial(_drawn, variability, seed, ink), jobs, "exemplars" if ink else None)
        bar = stack.enter_context(progress_bar("Drawing", inputs.count and inputs.count * n, unit=" exemplars"))
        for original, own in groupby(parts, itemgetter(0)):
            # A file that fails keeps its label, so that mending it does not rename the classes after it.
            label, numbers = folder.new_label(original.name) if folder else "", count(1)
            for _, part in own:
                if isinstance(part, Failed):
                    raise InputError(f"{original.name}: {part.message}")
                for (token, png), number in zip(part, numbers, strict=False):
                    about = (original.name, getattr(original, "source", ""), number, token.parse + 1)
                    values = (getattr(original, "number", ""), number) if of_concepts else about
                    file = folder.add(label, number, png, values) if folder else None
                    yield Exemplar(original, number, token, variability, made, label, file)
                bar.update(len(part))
            if isinstance(original, Parses) and original.error:
                yield original


def tokens(item: Character, n: int, variability: float, seed: int, model: Model) -> Exemplars:
    """Those that `exemplars` gives, of a parsed character."""
    drawn = tokens_of(model, *_types(Parses(item)), n, variability, seed)
    return Exemplars(tuple(drawn), variability, Provenance.of(model, seed))


def _originals(pool: Workers, inputs: Inputs, parse: "partial[dict[str, Any]]") -> Iterator[Parses | Concept]:
    for are_concepts, group in groupby(inputs.results(), lambda each: isinstance(each, Concept)):
        if are_concepts:
            yield from cast(Iterator[Concept], group)
        else:
            parsed = each_of(pool, "Parsing", parse, inputs, map(ink_of, group))
            yield from (Parses(found, ink.given) for ink, found in parsed)


def _types(original: Parses | Concept) -> _Types:
    if isinstance(original, Concept):
        return [original.strokes], [1.0]
    if pinned := original.item.pinned:
        return [pinned.program.strokes], [1.0]
    parses = () if original.error else original.result.parses
    return [each.strokes for each in parses], [each.weight for each in parses]


def _pen(frame: Frame, out: object, size: int | None, width: float | None) -> Pen | None:
    if out is None:
        if (size, width) != (None, None):
            raise InputError("`size` and `pen` describe a data set. Give `out` too.")
        return None
    check_range("The size", size := size or frame.size, MIN_SIZE, MAX_SIZE)
    if width is not None:
        check_range(f"At a size of {size}, the pen", width, _THINNEST, _BROADEST * size)
    return Pen(frame, size, width)


def _origin(first: Parses | Concept, inputs: Inputs, out: Path, split: bool | None, plain: bool) -> dict[str, Any]:
    """What else a data set depends on. Only a call that repeats it may add to the folder."""
    if any(out.resolve().is_relative_to(path) for path in inputs.paths):
        raise InputError(
            "The data set is inside an input, so its images would be read as inputs. Choose another folder."
        )
    if inputs.paths:
        which = sha256(b"\0".join(map(os.fsencode, inputs.paths))).hexdigest()
    else:  # Of a stream, only the first is known.
        known = inputs if inputs.is_listed else [ink_of(first)]
        which = digest([(each.name, each.item.picture, each.item.drawing) for each in known])
    if isinstance(first, Concept):
        return dict(first.settings) | ({"inputs": which} if inputs.is_listed or not first.settings else {})
    return {"command": "exemplars", "inputs": which, "split": split, "plain": plain}


def _drawn(
    variability: float, seed: int, pen: Pen | None, model: Model, job: tuple[list[Type], list[float], int, int]
) -> list[tuple[Token, bytes]]:
    types, weights, start, stop = job
    drawn = tokens_at(model, types, weights, range(start, stop), variability, seed) if types else ()
    return [(each, _png(each, pen) if pen else b"") for each in drawn]


def _png(token: Token, pen: Pen) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pen.brightness([stroke.curve for stroke in token.strokes])).save(file, "PNG")
    return file.getvalue()
