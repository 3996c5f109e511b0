"""`train`, for whichever domain its options name."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gns_studio.core.records import Record
from gns_studio.domains.characters.training import prior as characters
from gns_studio.domains.doodles.training import prior as doodles
from gns_studio.domains.models import load_model
from gns_studio.errors import OptionError
from gns_studio.model.training.checkpoints import domain_in
from gns_studio.model.training.reporting import check_free
from gns_studio.model.training.trainer import usable_device

DOODLES = "doodles"


def run(
    data: Path,
    strokes: Path | None,
    out: Path,
    kind: str | None,
    origin: str | None,
    learning_rate: float | None,
    epochs: int,
    device: str,
    validate: Sequence[str],
    borrow: Sequence[Path],
    seed: int,
) -> Iterator[Record]:
    check_free(out)
    usable_device(device)
    from_doodles = origin is not None and DOODLES in (origin, domain_in(Path(origin)))
    if not (from_doodles or kind == DOODLES):
        origin = "gns" if origin == "characters" else origin
        return characters.run(data, strokes, out, kind, origin, learning_rate, epochs, device, validate, borrow, seed)
    if kind not in (None, DOODLES) or (origin and not from_doodles):
        raise OptionError(f"{origin} is not of the kind {kind}. Leave out --kind.")
    if strokes is None:
        raise OptionError("Doodles are learned from your sketches. Add --strokes DIR.")
    return doodles.run(strokes, out, load_model(origin) if origin else None, learning_rate, device, epochs, seed)
