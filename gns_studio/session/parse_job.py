"""What the window asks of a worker process, which must not import Qt."""

from typing import TYPE_CHECKING

from gns_studio.session import making
from gns_studio.session.items import Character, Parsed

if TYPE_CHECKING:
    from gns_studio.model.weights import Model


def parse_character(model: "Model", character: Character) -> Parsed:
    from gns_studio.inference.search import finish

    return finish(making.parsing(making.frame(character), model))
