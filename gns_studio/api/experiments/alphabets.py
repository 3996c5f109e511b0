"""Whether examples of an alphabet help to predict its other characters, and whether new concepts follow them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gns_studio.api.experiments.statistics import clustered_mean
from gns_studio.core.geometry import Floats
from gns_studio.core.records import Group, Intervals, Measurement, Progress, Record, Sheet, tracked
from gns_studio.core.spline import as_type
from gns_studio.domains.characters.embedding import Embedding, centre_line, inked, load_embedding
from gns_studio.domains.characters.episodes import Alphabet, alphabets_of, parsed
from gns_studio.domains.characters.gns import GNSPrior
from gns_studio.domains.characters.like import Like
from gns_studio.domains.characters.omniglot import Item, Omniglot, held_out
from gns_studio.domains.characters.style import Traits
from gns_studio.domains.priors import NamedPrior
from gns_studio.errors import DataError, InputError
from gns_studio.model.prior import Prior, Type
from gns_studio.model.weights import Model
from gns_studio.settings import MAX_LIKE, TEMPERATURE

_QUERIES, _CONCEPTS, _SHOWN, _NEIGHBOURS = 40, 10, 4, 3
_TRAITS = {"strokes": "", "points": "", "ink": "px", "pieces": ""}
_MAKERS = {
    "like": "new concepts",
    "unfiltered": "new concepts, unselected",
    "plain": "the plain prior",
    "people": "its other characters",
}
_REDRAWN = "redrawn", "the examples, redrawn"


@dataclass(frozen=True, eq=False)
class _Episode:
    alphabet: str
    examples: list[Type]
    prior: Like
    queries: list[Type]
    made: dict[str, list[Type]]
    """By the keys of `_MAKERS`, and the examples as others drew them."""


def run(model: Model, prior: NamedPrior, data: Path, validation: bool, rounds: int, seed: int) -> Iterator[Record]:
    """Each round has one episode of each alphabet."""
    if not isinstance(weights := prior.prior, GNSPrior):
        raise InputError(f"The prior {prior.name} cannot follow examples. Only GNS can.")
    omniglot, items = held_out(data, model, validation)
    alphabets, rng = alphabets_of(items), np.random.default_rng(seed)
    drawn = (_episode(model, weights, omniglot, alphabet, rng) for alphabet in alphabets * rounds)
    episodes = list(filter(None, (yield from tracked("Imagining", drawn, len(alphabets) * rounds))))
    if len({episode.alphabet for episode in episodes}) < 2:
        raise DataError("This needs two alphabets or more, each with two characters by two drawers.")
    yield Measurement("episodes", f"Episodes, of {len(alphabets)} alphabets", len(episodes))
    yield from _gains(weights, episodes, rng)
    yield from _following(episodes)
    yield from _likeness(load_embedding(), episodes)
    groups = (
        Group(f"{episode.alphabet.replace('_', ' ')}: {what}", np.array(list(map(inked, types))))
        for episode in episodes[: min(_SHOWN, len(alphabets))]
        for what, types in (("examples", episode.examples), ("new concepts", episode.made["like"]))
    )
    yield Sheet("New concepts for an alphabet", tuple(groups), MAX_LIKE // 2)


def _episode(
    model: Model, weights: GNSPrior, data: Omniglot, alphabet: Alphabet, rng: np.random.Generator
) -> _Episode | None:
    def sampled(prior: Prior) -> list[Type]:
        return [trace.strokes for trace in prior.sample(rng.spawn(_CONCEPTS), TEMPERATURE)]

    def drawn(items: Sequence[Item]) -> list[Type]:
        return [as_type(data.drawing(item)) for item in items]

    given, asked = alphabet.episode(MAX_LIKE, _QUERIES, rng)
    examples = dict(parsed(model, data, given))
    shown = {item.character for item in examples}
    again = [item for item in alphabet.items if item.character in shown and item.drawer not in alphabet.givers]
    if not (examples and asked and again):
        return None
    prior, queries = weights.conditioned(list(examples.values())), drawn(asked)
    made = {"like": sampled(prior), "unfiltered": sampled(prior.unfiltered), "plain": sampled(weights)}
    made["people"] = [concept for _, concept in parsed(model, data, asked[:_CONCEPTS])] or queries
    made[_REDRAWN[0]] = drawn([again[index] for index in rng.permutation(len(again))[:_CONCEPTS]])
    return _Episode(alphabet.name, list(examples.values()), prior, queries, made)


def _gains(plain: GNSPrior, episodes: Sequence[_Episode], rng: np.random.Generator) -> Iterator[Record]:
    own, other, chosen = np.zeros((3, len(episodes)))
    for number, episode in enumerate(episodes):
        yield Progress("Scoring", number / len(episodes))
        strangers = [each for each in episodes if each.alphabet != episode.alphabet]
        base = plain.score(episode.queries).mean()
        for found, given in ((own, episode), (other, strangers[rng.integers(len(strangers))])):
            found[number] = given.prior.score(episode.queries).mean() - base
        chosen[number] = own[number] + episode.prior.log_chances(episode.queries, rng).mean()
    names = [episode.alphabet for episode in episodes]
    gains = (
        clustered_mean("gain", "Gain, with examples of the same alphabet", own, names, "nats"),
        clustered_mean("gain_other", "Gain, with examples of another alphabet", other, names, "nats"),
    )
    yield from gains
    yield clustered_mean("gain_chosen", "Gain, with the choice among samples", chosen, names, "nats")
    yield Intervals("Held-out likelihood over the plain prior", "Nats a drawing", gains, 0.0)


def _following(episodes: Sequence[_Episode]) -> Iterator[Measurement]:
    def means(types: Sequence[Type]) -> Floats:
        return np.mean([Traits.of(concept) for concept in types], axis=0)

    names, wanted = [episode.alphabet for episode in episodes], np.array([means(each.examples) for each in episodes])
    gaps = {maker: np.abs([means(each.made[maker]) for each in episodes] - wanted) for maker in _MAKERS}
    for trait, unit in _TRAITS.items():
        for maker, title in _MAKERS.items():
            label, column = f"Gap to the examples' mean {trait}: {title}", Traits._fields.index(trait)
            yield clustered_mean(f"gap.{trait}.{maker}", label, gaps[maker][:, column], names, unit)


def _likeness(judge: Embedding, episodes: Sequence[_Episode]) -> Iterator[Record]:
    """By a network that has no part in making the concepts, or in passing over copies."""

    def embedded(types: Sequence[Type]) -> Floats:
        return judge.of([centre_line(inked(concept)) for concept in types])

    def distances(points: Floats, examples: Floats) -> Floats:
        return np.sort(np.linalg.norm(points[:, None] - examples, axis=2), axis=1)

    names, examples = [episode.alphabet for episode in episodes], [embedded(episode.examples) for episode in episodes]
    made = {maker: [embedded(episode.made[maker]) for episode in episodes] for maker in (*_MAKERS, _REDRAWN[0])}
    for maker, title in (*_MAKERS.items(), _REDRAWN):
        nearest = [distances(points, own)[:, 0].mean() for points, own in zip(made[maker], examples, strict=True)]
        yield clustered_mean(f"distance.{maker}", f"Distance to the nearest example: {title}", nearest, names)
    usual = np.median(
        np.concatenate([distances(*pair)[:, 0] for pair in zip(made[_REDRAWN[0]], examples, strict=True)])
    )
    for maker, title in _MAKERS.items():
        close = [100 * (distances(*pair)[:, 0] < usual).mean() for pair in zip(made[maker], examples, strict=True)]
        yield clustered_mean(f"copies.{maker}", f"As near an example as its redrawings are: {title}", close, names, "%")
    placed = []
    for maker, title in _MAKERS.items():
        shares = []
        for index, points in enumerate(made[maker]):
            away = np.array([distances(points, each)[:, :_NEIGHBOURS].mean(1) for each in examples])
            shares.append(100 * (away[index] < away[np.array(names) != names[index]]).mean())
        placed.append(clustered_mean(f"placed.{maker}", f"Placed in its alphabet: {title}", shares, names, "%"))
    yield from placed
    yield Intervals("Style", "Nearer to its own examples than to another alphabet's (%)", tuple(placed), 50.0)
