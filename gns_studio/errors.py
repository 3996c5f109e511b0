"""The errors that users can cause. Each message says what went wrong and what to do."""

from collections.abc import Sequence


class GNSError(Exception):
    """Base class of every error that GNS Studio raises on purpose."""


class InputError(GNSError):
    """An image, a drawing or a setting cannot be used."""


class WeightsError(GNSError):
    """A weights file or a training checkpoint is missing, damaged or from a newer version."""


class DataError(GNSError):
    """Omniglot is missing, damaged or could not be downloaded."""


class SessionError(GNSError):
    """A session cannot be opened or saved."""


class ChangedOnDisk(SessionError):
    """Saving would replace what another program has written."""


class WorkerError(GNSError):
    """Worker processes or a cluster cannot be used."""


class OptionError(InputError):
    """An option of an experiment or of training cannot be used, or would have no effect."""


class SeveralCharacters(InputError):
    """A picture shows a page of separate characters, in these boxes, in reading order."""

    def __init__(self, boxes: Sequence[object]) -> None:
        super().__init__(f"This looks like a page of {len(boxes)} separate characters. Split it, or crop it to one.")
        self.boxes = boxes
