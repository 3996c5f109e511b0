"""Put a choice of the prior into words."""

import numpy as np

from gns_studio.model.prior import Choice
from gns_studio.plot.story import Story
from gns_studio.plot.words import NO_VALUE, nats_text, percent_text

_WITH_CANVAS = (
    ("", "procedure GenerateType"),
    ("", "  C ← blank canvas"),
    ("", "  loop"),
    ("start", "    y ← sample p(start | C)"),
    ("", "    x ← no offsets"),
    ("end", "    until sample p(end | x,y,C)"),
    ("offset", "      x += sample p(offset | x,y,C)"),
    ("", "    C ← render(y, x, C)"),
    ("stop", "    if sample p(stop | C): return"),
)
"""Each line, after the name of the choice that it makes."""
_WITHOUT = (
    ("", "procedure GenerateType"),
    ("", "  h ← empty history"),
    ("", "  loop"),
    ("start", "    y ← sample p(start | h)"),
    ("", "    x ← no offsets"),
    ("end", "    until sample p(end | x,y,h)"),
    ("offset", "      x += sample p(offset | x,y,h)"),
    ("", "    h ← remember(y, x, h)"),
    ("stop", "    if sample p(stop | h): return"),
)
FACTS = ("Log probability", "Sum so far", "Surprise", "p(end of stroke)", "p(stop)")


def program(story: Story | None) -> tuple[tuple[str, str], ...]:
    return _WITHOUT if story and story.trace.choices[0].canvas is None else _WITH_CANVAS


def headline(story: Story, step: int) -> str:
    choice = story.trace.choices[step]
    return _describe(choice, story.strokes[step] + 1) + " (given)" * choice.given


def facts(story: Story, step: int) -> tuple[str, ...]:
    """The value of each of `FACTS`."""
    choices = story.trace.choices
    return (
        nats_text(choices[step].log_prob, digits=2),
        nats_text(sum(each.log_prob for each in choices[: step + 1]), digits=2),
        nats_text(story.surprises[step], "+", digits=2),
        *(_chance_text(story.chance(step, name)) for name in ("end", "stop")),
    )


def _describe(choice: Choice, stroke: int) -> str:
    if choice.name == "end":
        return f"Stroke {stroke} {'ends' if choice.value else 'goes on'}"
    if choice.name == "stop":
        return "Stop: the character is done" if choice.value else "Go on to another stroke"
    x, y = (nats_text(each, "+" * (choice.name == "offset")) for each in np.asarray(choice.value))
    return f"Stroke {stroke} starts at {x}, {y}" if choice.name == "start" else f"Offset {x}, {y}"


def _chance_text(chance: tuple[float, float] | None) -> str:
    if chance is None:
        return NO_VALUE
    learned, tempered = chance
    return percent_text(learned) + (f" ({percent_text(tempered)})" if tempered != learned else "")
