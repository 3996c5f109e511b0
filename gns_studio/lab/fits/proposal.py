"""Train the proposal by maximum likelihood, on people's strokes snapped to the skeletons of their own ink."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gns_studio.errors import DataError, InputError
from gns_studio.files.omniglot import Omniglot
from gns_studio.inference.agreement import Outline
from gns_studio.inference.policy import actions_of, sheet_of
from gns_studio.inference.policy_kernels import lesson
from gns_studio.inference.skeleton import skeleton_graph
from gns_studio.inference.snap import covering, snap
from gns_studio.inference.survey import Survey, survey
from gns_studio.ink.drawing import Drawing
from gns_studio.ink.framing import placed
from gns_studio.ink.geometry import CENTRE, Bitmap, Ints, resample
from gns_studio.ink.render import bitmap
from gns_studio.lab.records import Measurement, Progress
from gns_studio.lab.splits import split_background, subset
from gns_studio.lab.training.checkpoints import checkpoint_path
from gns_studio.lab.training.courses import Lesson, random_warp
from gns_studio.lab.training.stroke_sets import read_strokes
from gns_studio.lab.training.trainer import TrainingSettings, best_of, fit_networks
from gns_studio.model.networks import Architecture
from gns_studio.model.proposal import Choices, Proposal
from gns_studio.model.weights import Model, save_model

SETTINGS = TrainingSettings(batch=32, learning_rate=2e-3, weight_decay=0.2, first_warp=1.5)
_OMNIGLOT, _OTHER = 10_000, 9000
"""The most drawings in an epoch: of Omniglot, and of each other source."""
_VALIDATION = 1500
_MOST_EDGES = 48
"""Larger skeletons are scribbles, and slow."""
_LINEAR, _TURN = 0.06, 0.04
"""Standard deviations of a warp of strength 1: of each entry of its matrix, and of a turn in radians."""


@dataclass(frozen=True, eq=False)
class Example:
    survey: Survey
    actions: Ints
    known: Ints
    """0 for the arcs of dots that the record of the strokes lacks. Where they came in the order is not learned."""


def fit_proposal(
    model: Model, root: Path, others: Sequence[Path], out: Path, epochs: int, seed: int
) -> Iterator[Progress | Measurement]:
    """On the model's training alphabets and on the stroke files in `others`. The same call resumes a stopped run."""
    data, rng = Omniglot(root, "background"), np.random.default_rng(seed)
    training, validation = split_background(data, model.validation_alphabets)
    omniglot, held_out = (
        [(data.image(item), data.drawing(item)) for item in items]
        for items in (training, subset(validation, _VALIDATION, seed))
    )
    sources = [(yield from examples_of(omniglot, 2, rng))]
    for path in others:
        drawings = (yield from read_strokes(path)).drawings
        sources.append((yield from examples_of([(None, each) for each in drawings], 1 + (len(drawings) < _OTHER), rng)))
    checks = yield from examples_of(held_out, 0, rng)
    if not all((*sources, checks)):
        raise DataError("One of these sets has no drawing that is a program of its own skeleton.")
    sizes = [min(len(source), _OTHER if index else _OMNIGLOT) for index, source in enumerate(sources)]
    course, settings = (
        Programs(sources, sizes, [each for (each,) in checks]),
        replace(SETTINGS, epochs=epochs, seed=seed),
    )
    network, loss = yield from best_of(fit_networks(course, settings, checkpoint_path(out)), epochs)
    history = {**model.history, "proposal_epochs": epochs, "proposal_loss": loss}
    save_model(replace(model, proposal=network, calibrated=False, history=history), out)
    checkpoint_path(out).unlink()
    yield Measurement("loss", "Validation loss of the drawer's program", loss, "nats")


def example(image: Bitmap, drawing: Drawing) -> Example | None:
    """None where the strokes are no program of the image's skeleton."""
    try:
        graph = skeleton_graph(image)
    except InputError:
        return None
    if len(graph.edges) > _MOST_EDGES:
        return None
    surveyed, snapped = survey(graph, image), snap(graph, drawing.paths)
    inked = {surveyed.pieces[walk[0]] for walk in snapped if walk}
    known = np.isin(surveyed.pieces, list(inked))
    program = [walk for walk in covering(graph, snapped) if known[walk[0]]]
    if not program or not Outline.of(list(map(graph.path, program))).same_program(Outline.of(drawing.paths)):
        return None
    return Example(surveyed, actions_of(program), known.astype(np.int64))


def inked_again(drawing: Drawing, rng: np.random.Generator) -> tuple[Bitmap, Drawing]:
    """Warped and at another size, so that the pen is wider or narrower against it and thinning makes other mistakes."""
    scale, shift = rng.uniform(0.8, 1.25), rng.uniform(-0.5, 0.5, 2)
    paths = [
        resample((path - CENTRE) * scale + CENTRE + shift) for path in placed(random_warp(1.0, rng)(drawing)).paths
    ]
    return bitmap(paths), Drawing(paths)


def examples_of(
    inked: Sequence[tuple[Bitmap | None, Drawing]], copies: int, rng: np.random.Generator
) -> Generator[Progress, None, list[list[Example]]]:
    """For each drawing, its own image if it has one, and `copies` inked again. One that gives none is left out."""
    found = []
    for index, (image, drawing) in enumerate(inked):
        pictures = [*([] if image is None else [(image, drawing)]), *(inked_again(drawing, rng) for _ in range(copies))]
        found.append([each for picture in pictures if (each := example(*picture))])
        yield Progress("Tracing the drawings", (index + 1) / len(inked))
    return list(filter(None, found))


class Programs:
    """A `Course`. An epoch shows `size` drawings, each as one of its examples under a fresh warp."""

    def __init__(
        self, sources: Sequence[Sequence[Sequence[Example]]], sizes: Sequence[int], validation: Sequence[Example]
    ) -> None:
        """`sizes` says how many drawings of each source an epoch has."""
        self._sources, self._sizes, self.size = sources, sizes, sum(sizes)
        self._validation = sorted(validation, key=lambda each: len(each.known))

    def identity(self) -> Any:
        return ["proposal", list(map(len, self._sources)), list(self._sizes)]

    def networks(self, sizes: Architecture) -> Proposal:
        return Proposal()

    def lessons(self, batch: int, rng: np.random.Generator) -> Iterator[Lesson[Proposal]]:
        def warped(chosen: Sequence[Example], network: Proposal, strength: float) -> Tensor:
            surveys = (each.survey.warped(_linear(strength, rng)) for each in chosen)
            return log_probs(network, chosen, surveys)

        picks = zip(self._sources, self._sizes, strict=True)
        drawings = [
            source[index] for source, size in picks for index in np.resize(rng.permutation(len(source)), size).tolist()
        ]
        # Skeletons of a size go together, so that little is padding.
        shown = [each[int(rng.integers(len(each)))] for each in drawings]
        shown.sort(key=lambda each: len(each.known) * rng.uniform(0.9, 1.1))
        batches = np.array_split(np.arange(len(shown)), math.ceil(len(shown) / batch))
        for index in rng.permutation(len(batches)):
            yield partial(warped, [shown[each] for each in batches[index]])

    @torch.no_grad()
    def validation_loss(self, networks: Proposal) -> float:
        parts = (self._validation[first : first + 64] for first in range(0, len(self._validation), 64))
        return -float(torch.cat([log_probs(networks, part, (each.survey for each in part)) for part in parts]).mean())


def _linear(strength: float, rng: np.random.Generator) -> np.ndarray:
    turn = rng.normal(0, _TURN)
    return np.eye(2) + strength * (rng.normal(0, _LINEAR, (2, 2)) + [[0, -turn], [turn, 0]])


def log_probs(network: Proposal, examples: Sequence[Example], surveys: Iterable[Survey]) -> Tensor:
    """Of each example's program."""
    count, arcs, steps = (
        len(examples),
        max(len(each.known) for each in examples),
        max(len(each.actions) for each in examples),
    )
    nodes, pairs, options, features, taken = [], [], [], [], []
    pools, present, offered = np.zeros((count, 2, steps, arcs), np.float32), np.zeros((count, arcs), bool), 0
    for row, (each, surveyed) in enumerate(zip(examples, surveys, strict=True)):
        size = len(each.known)
        shares, own, described, chosen = lesson(sheet_of(surveyed), each.actions, each.known)
        pools[row, :, : len(chosen), :size], present[row, :size] = shares, True
        options.append(np.where(own < 0, -1, own + np.array([steps, arcs, 0, arcs, arcs]) * row))
        nodes.append(surveyed.arcs())
        pairs.append(surveyed.pairs())
        features.append(described)
        taken.append(chosen + offered)
        offered += len(own)
    table, rows = (torch.from_numpy(np.concatenate(each)) for each in (options, taken))
    roles = network.encode(_padded(nodes), _padded(pairs), torch.from_numpy(present))
    logits = network.logits(
        roles, Choices(torch.from_numpy(pools), table[:, 3:], table[:, :3], torch.from_numpy(np.concatenate(features)))
    )
    step = table[:, 0]
    logits = (
        logits
        - logits.new_zeros(count * steps).scatter_reduce(0, step, logits.detach(), "amax", include_self=False)[step]
    )
    totals = logits.new_zeros(count * steps).index_add(0, step, logits.exp())
    return logits.new_zeros(count).index_add(0, step[rows] // steps, logits[rows] - totals[step[rows]].log())


def _padded(arrays: Sequence[np.ndarray]) -> Tensor:
    whole = np.zeros((len(arrays), *max(each.shape for each in arrays)), np.float32)
    for row, each in zip(whole, arrays, strict=True):
        row[tuple(map(slice, each.shape))] = each
    return torch.from_numpy(whole)
