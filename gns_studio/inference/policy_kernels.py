"""The proposal's choices, one at a time: which are open, what it knows of each, and how likely it finds them.

An action is an arc to draw, or `UP`. A state is a row of whole numbers: those named below, then how often each edge has
been inked, then whether each is in the latest stroke.
"""

import math
from typing import NamedTuple

import numpy as np

from gns_studio.core.compiled import kernel, summing_kernel
from gns_studio.core.geometry import Floats, Ints, Singles
from gns_studio.model import arc_roles

UP = -1
_LAST, _FIRST, _DOWN, _STROKES, _FRESH, _BARE, _USES = range(7)
"""The latest arc and its stroke's first; whether the pen is down; strokes begun; edges that the latest was the first to
ink; and edges with no ink yet."""
_X, _Y, _NEAR, _FAR, _RUN, _LENGTH = 0, 1, 2, 4, 6, 8
"""Columns of `Survey.layout`."""
_MIXER = 0x5851F42D4C957F2D
"""Knuth's 64-bit multiplier."""


class Sheet(NamedTuple):
    origins: Ints
    pieces: Ints
    layout: Singles


class Decoder(NamedTuple):
    """The members' units lie side by side in the first layer. `bias` and `output` have a row for each member."""

    roles: Singles
    option: Singles
    """Shape (features, units), as `hidden` is (units, one member's outputs)."""
    hidden: Singles
    bias: Singles
    output: Singles
    hashes: Ints
    logits: Singles
    """Of the states met lately, each in the row that its hash picks."""


@kernel
def blank(sheet: Sheet) -> Ints:
    state = np.zeros(_USES + len(sheet.origins), np.int64)
    state[_LAST], state[_FIRST], state[_BARE] = -1, -1, len(sheet.origins) // 2
    return state


@kernel
def _act(state: Ints, action: int) -> None:
    edges = (len(state) - _USES) // 2
    if action == UP:
        state[_DOWN] = 0
        return
    if not state[_DOWN]:
        state[_FIRST], state[_DOWN], state[_FRESH] = action, 1, 0
        state[_STROKES] += 1
        for edge in range(edges):
            state[_USES + edges + edge] = 0
    if state[_USES + action // 2] == 0:
        state[_FRESH] += 1
        state[_BARE] -= 1
    state[_LAST], state[_USES + edges + action // 2] = action, 1
    state[_USES + action // 2] += 1


@kernel
def _is_done(state: Ints) -> bool:
    """Once all is inked and the pen is up, any other stroke would lie hidden."""
    return state[_BARE] == 0 and not state[_DOWN]


@kernel
def _open(sheet: Sheet, state: Ints) -> Ints:
    """An edge may be inked twice. A dot is inked once, by its first arc."""
    actions, count = np.empty(len(sheet.origins) + 1, np.int64), 0
    for arc in range(len(sheet.origins)):
        uses, is_dot = state[_USES + arc // 2], sheet.layout[arc, _LENGTH] == 0
        reached = not state[_DOWN] or sheet.origins[arc] == sheet.origins[state[_LAST] ^ 1]
        if reached and (uses == 0 and arc % 2 == 0 if is_dot else uses < 2):
            actions[count], count = arc, count + 1
    actions[count] = UP
    return actions[: count + state[_DOWN]]


@kernel
def _option(state: Ints, action: int) -> tuple[int, int]:
    """The arc that stands for an action, and its role. That of a lift leads back the way that the pen came."""
    if action == UP:
        return state[_LAST] ^ 1, arc_roles.LIFT
    return action, arc_roles.CONTINUE if state[_DOWN] else arc_roles.START


@summing_kernel
def _describe(sheet: Sheet, state: Ints, actions: Ints) -> tuple[Singles, Singles]:
    """Each option's features, and each arc's share of the ink that is left and of the latest stroke."""
    origins, pieces, layout = sheet
    arcs, last, first = len(origins), state[_LAST], state[_FIRST]
    pools, counts = np.zeros((2, arcs), np.float32), np.zeros((3, arcs), np.int64)
    bare, touched, begun = counts[0], counts[1], counts[2]
    left, top, remaining, whole, drawn, members = 9.0, 9.0, 0.0, 0.1, 0.0, 0
    for arc in range(arcs):
        whole += layout[arc, _LENGTH]
        if state[_USES + arc // 2]:
            touched[origins[arc]], begun[pieces[arc]] = 1, 1
        else:
            bare[origins[arc]] += 1
            pools[0, arc], remaining = 0.5 / state[_BARE], remaining + layout[arc, _LENGTH]
            left, top = min(left, layout[arc, _X]), min(top, layout[arc, _Y])
        if state[_USES + arcs // 2 + arc // 2]:
            pools[1, arc], drawn, members = 1, drawn + layout[arc, _LENGTH], members + 1
    for arc in range(arcs):
        pools[1, arc] /= max(members, 1)
    features = np.zeros((len(actions), arc_roles.OPTION_FEATURES), np.float32)
    for index in range(len(actions)):
        action, row = actions[index], features[index]
        arc, role = _option(state, action)
        own, node, far, uses = layout[arc], origins[arc], origins[arc ^ 1], state[_USES + arc // 2]
        row[role] = 1
        row[3], row[4], row[5], row[6] = bare[node] / 2, bare[node] % 2, bare[node] == 0, touched[node]
        row[7], row[8], row[9] = remaining / whole, math.log1p(state[_STROKES]), state[_BARE] == 0
        if state[_BARE]:
            row[10], row[11] = own[_X] - left, own[_Y] - top
            row[12], row[13] = math.exp(-5 * abs(row[10])), math.exp(-5 * abs(row[11]))
        if action != UP:
            row[14], row[15], row[16], row[17] = uses, (bare[far] - (uses == 0)) / 2, touched[far], begun[pieces[arc]]
            row[18], row[19] = uses * min(own[_LENGTH], 2), bare[far] == (uses == 0)
        if last < 0:
            continue
        pen, start = layout[last ^ 1], layout[first]
        for column, other in ((20, pen), (23, start)):
            row[column], row[column + 1] = own[_X] - other[_X], own[_Y] - other[_Y]
            row[column + 2] = math.exp(-3 * math.hypot(row[column], row[column + 1]))
        row[26], row[27] = math.log1p(drawn), state[_FRESH] == 0
        if action == UP:
            continue
        for column, at in ((28, _NEAR), (30, _FAR)):
            row[column] = -(own[at] * pen[at] + own[at + 1] * pen[at + 1])
            row[column + 1] = own[at] * pen[at + 1] - own[at + 1] * pen[at]
        row[32], row[33] = arc == last ^ 1, state[_USES + arcs // 2 + arc // 2]
        row[34], row[35] = pieces[arc] == pieces[last], own[_RUN] * start[_RUN] + own[_RUN + 1] * start[_RUN + 1]
    return features, pools


@kernel
def teacher_forced(sheet: Sheet, taken: Ints, known: Ints) -> tuple[Singles, Ints, Singles, Ints]:
    """For training on a program: its steps' pools, then its options, their features, and the rows of those `taken`.

    An option is its step, arc and kind, and the pen's last and first arcs. Only `known` arcs are offered.
    """
    state, most = blank(sheet), len(taken) * (len(sheet.origins) + 1)
    pools = np.empty((2, len(taken), len(sheet.origins)), np.float32)
    features = np.empty((most, arc_roles.OPTION_FEATURES), np.float32)
    options, rows, count = np.empty((most, 5), np.int64), np.full(len(taken), -1), 0
    for step in range(len(taken)):
        actions = _open(sheet, state)
        own, shares = _describe(sheet, state, actions)
        for arc in range(len(sheet.origins)):
            pools[0, step, arc], pools[1, step, arc] = shares[0, arc], shares[1, arc]
        for index in range(len(actions)):
            action, row = actions[index], options[count]
            if action == UP or known[action]:
                row[0], row[3], row[4] = step, state[_LAST], state[_FIRST]
                row[1], row[2] = _option(state, action)
                for column in range(arc_roles.OPTION_FEATURES):
                    features[count, column] = own[index, column]
                rows[step] = count if action == taken[step] else rows[step]
                count += 1
        _act(state, taken[step])
    return pools, options[:count], features[:count], rows


@summing_kernel
def _add(total: Singles, share: np.float32, row: Singles) -> None:
    if share != 0:
        for unit in range(len(total)):
            total[unit] += share * row[unit]


@summing_kernel
def _decode(sheet: Sheet, decoder: Decoder, state: Ints, actions: Ints, logits: Singles) -> None:
    roles, last, width = decoder.roles, state[_LAST], len(decoder.hidden)
    features, pools = _describe(sheet, state, actions)
    context, inner, outer = (
        np.zeros(width, np.float32),
        np.empty(width, np.float32),
        np.empty(arc_roles.HIDDEN, np.float32),
    )
    for arc in range(len(roles)):
        _add(context, pools[0, arc], roles[arc, arc_roles.LEFT])
        _add(context, pools[1, arc], roles[arc, arc_roles.STROKE])
    if last >= 0:
        _add(context, np.float32(1), roles[last, arc_roles.LAST])
        _add(context, np.float32(1), roles[state[_FIRST], arc_roles.FIRST])
    for index in range(len(actions)):
        arc, role = _option(state, actions[index])
        logit = product = np.float32(0)
        for unit in range(width):
            inner[unit] = context[unit] + roles[arc, role, unit]
            product += roles[max(last, 0), arc_roles.QUERY, unit] * roles[arc, arc_roles.KEY, unit]
        for column in range(arc_roles.OPTION_FEATURES):
            _add(inner, features[index, column], decoder.option[column])
        for member in range(len(decoder.bias)):
            for unit in range(arc_roles.HIDDEN):
                outer[unit] = decoder.bias[member, unit]
            for unit in range(member * arc_roles.HIDDEN, (member + 1) * arc_roles.HIDDEN):
                _add(outer, max(inner[unit], np.float32(0)), decoder.hidden[unit])
            for unit in range(arc_roles.HIDDEN):
                logit += max(outer[unit], np.float32(0)) * decoder.output[member, unit]
        logits[index] = logit + (last >= 0) * product / width


@kernel
def _odds(sheet: Sheet, decoder: Decoder, state: Ints, power: float) -> tuple[Ints, Floats]:
    """The open actions, and the log probability of each. A `power` under 1 evens them out."""
    actions, hashed = _open(sheet, state), 1
    logits = np.zeros(len(actions))
    if len(actions) == 1:
        return actions, logits
    for value in state:
        hashed = (hashed ^ (hashed >> 29) ^ (value + 2)) * _MIXER
    row = (hashed >> 32) % len(decoder.hashes)
    if decoder.hashes[row] != hashed:
        _decode(sheet, decoder, state, actions, decoder.logits[row])
        decoder.hashes[row] = hashed
    for index in range(len(actions)):
        logits[index] = power * decoder.logits[row, index]
    best, total = logits.max(), 0.0
    for index in range(len(actions)):
        total += math.exp(logits[index] - best)
    for index in range(len(actions)):
        logits[index] -= best + math.log(total)
    return actions, logits


@kernel
def follow(sheet: Sheet, decoder: Decoder, given: Ints, uniforms: Floats, power: float) -> tuple[Ints, Floats]:
    """Take the `given` actions, and then draw one with each uniform number until all is inked.

    Gives the actions and the log probability of each. They stop short at a given one that is not open.
    """
    state, most, step = blank(sheet), len(given) + len(uniforms), 0
    taken, log_probs = np.empty(most, np.int64), np.empty(most)
    while step < most and not _is_done(state):
        actions, logits = _odds(sheet, decoder, state, power)
        chosen, rest = 0, 0.0 if step < len(given) else uniforms[step - len(given)] - math.exp(logits[0])
        while chosen < len(actions) - 1 and (actions[chosen] != given[step] if step < len(given) else rest > 0):
            chosen += 1
            rest -= math.exp(logits[chosen])
        if step < len(given) and actions[chosen] != given[step]:
            break
        taken[step], log_probs[step] = actions[chosen], logits[chosen]
        _act(state, actions[chosen])
        step += 1
    return taken[:step], log_probs[:step]


@kernel
def advance(sheet: Sheet, decoder: Decoder, states: Ints, power: float) -> Floats:
    """For each state, the log probability of each arc and, last, of `UP`. A state that is done has none."""
    table = np.full((len(states), len(sheet.origins) + 1), -np.inf)
    for row in range(len(states)):
        if not _is_done(states[row]):
            actions, logits = _odds(sheet, decoder, states[row], power)
            for index in range(len(actions)):
                table[row, actions[index]] = logits[index]
    return table


@kernel
def acted(states: Ints, actions: Ints) -> Ints:
    """Each state takes its row of actions, in place, but for any below `UP`. Gives 1 for each that is then done."""
    done = np.empty(len(states), np.int64)
    for row in range(len(states)):
        for action in actions[row]:
            if action >= UP:
                _act(states[row], action)
        done[row] = _is_done(states[row])
    return done
