"""The proposal's encoder in numpy, for one skeleton. `proposal.py` is the definition."""

import numpy as np

from gns_studio.core.geometry import Singles
from gns_studio.model.tensor_file import Tensors

ARC_FEATURES, PAIR_FEATURES, OPTION_FEATURES = 117, 12, 36
MEMBERS, WIDTH, HIDDEN, HEADS, LAYERS = 2, 96, 64, 4, 4
CONTINUE, START, LIFT, LAST, FIRST, LEFT, STROKE, QUERY, KEY = ROLES = range(9)
"""What an arc can be to a choice: the option itself, of three kinds; the arc that the pen has just drawn, or that began
its stroke; a part of the ink that is left, or of that stroke; and a side of a product of the last and the option."""


def roles_of(member: Tensors, arcs: Singles, pairs: Singles) -> Singles:
    """Shape (arcs, roles, HIDDEN)."""

    def linear(name: str, rows: Singles) -> Singles:
        return rows @ member[f"{name}.weight"].T + member[f"{name}.bias"]

    def two_layers(name: str, rows: Singles) -> Singles:
        return linear(f"{name}.2", np.maximum(linear(f"{name}.0", rows), 0))

    def norm(name: str, rows: Singles) -> Singles:
        standard = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-5)
        return standard * member[f"{name}.weight"] + member[f"{name}.bias"]

    state, count = two_layers("embed", arcs), len(arcs)
    biases = (3 * member["biases.weight"] @ pairs.reshape(count**2, -1).T).reshape(LAYERS, HEADS, count, count)
    for index, bias in enumerate(biases):
        layer = f"layers.{index}"
        attending = linear(f"{layer}.attend.1", norm(f"{layer}.attend.0", state))
        query, key, value = attending.reshape(count, 3, HEADS, -1).transpose(1, 2, 0, 3)
        logits = query @ key.swapaxes(1, 2) * query.shape[-1] ** -0.5 + bias
        attention = np.exp(logits - logits.max(-1, keepdims=True))
        heard = attention @ value / attention.sum(-1, keepdims=True)
        state += linear(f"{layer}.heard", heard.swapaxes(0, 1).reshape(count, WIDTH))
        own = norm(f"{layer}.norm", state)
        state += two_layers(f"{layer}.think", np.hstack([own, own[np.arange(count) ^ 1]]))
    return linear("roles.1", norm("norm", state)).reshape(count, len(ROLES), HIDDEN)
