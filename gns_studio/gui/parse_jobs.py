"""The Parse tab's work for the engine."""

from collections.abc import Generator

from gns_studio import api
from gns_studio.core.framing import Framed
from gns_studio.core.geometry import FRAME
from gns_studio.errors import InputError
from gns_studio.gui.engine import Workbench
from gns_studio.io.sessions.items import Character
from gns_studio.plot.scene import ShownParses, shown_parses

UNPARSED_YET = "This needs a character that has been parsed."


Record = Framed | ShownParses | InputError


def parse(character: Character, plain: bool, bench: Workbench) -> Generator[Record | None, None, None]:
    try:
        yield (seen := api.reading.framed(character, bench.model.frame))
        yield shown_parses((yield from api.parsing.parsing_again(character, seen, bench.model, plain)))
    except InputError as refusal:
        yield refusal


def show(character: Character, bench: Workbench) -> Record:
    """Lay out the parses that it has. One that was refused is framed again, so that the user can see why."""
    frame = bench.loaded.frame if bench.loaded else FRAME
    return shown_parses(character) if character.parsed else api.reading.framed(character, frame)
