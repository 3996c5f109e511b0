"""Characters so small that every program can be listed, by rules written afresh, and weighed by the real model."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import softmax

from gns_studio.core.render import bitmap
from gns_studio.domains.models import load_model
from gns_studio.inference.posterior import Posterior
from gns_studio.inference.skeleton import skeleton_graph
from tests.support import TEE, line

SMALL = {
    "ell": [line(30, 20, 30, 80, 75, 80)],
    "tee": TEE,
    "dotted equals": [line(22, 45, 82, 45), line(22, 70, 82, 70), np.array([[52.0, 25]])],
}


def every_covering(graph):
    """Every list of walks that inks each edge once or twice, and ends once all is inked and the pen is up."""

    def onward(done, walk):
        uses = Counter(arc // 2 for each in (*done, walk) for arc in each)
        if walk:
            yield from [(*done, walk)] if len(uses) == len(graph.edges) else onward((*done, walk), ())
        for arc, node in enumerate(graph.origins):
            has_room = not (uses[arc // 2] or arc % 2) if arc // 2 in graph.dots else uses[arc // 2] < 2
            if has_room and (not walk or node == graph.origins[walk[-1] ^ 1]):
                yield from onward(done, (*walk, arc))

    return list(onward((), ()))


def is_visible(program):
    edges = [{arc // 2 for arc in walk} for walk in program]
    return all(own - set().union(*edges[:index], *edges[index + 1 :]) for index, own in enumerate(edges))


def posterior_of(name, calibration=None):
    image, model = bitmap(SMALL[name]), load_model()
    return Posterior(replace(model, calibration=calibration or model.calibration), image, skeleton_graph(image))


@cache
def exact(name, calibration=None):
    posterior = posterior_of(name, calibration)
    programs = list(filter(is_visible, every_covering(posterior.graph)))
    return dict(zip(programs, softmax(np.sum(posterior.log_joint(programs), 1)), strict=True))
