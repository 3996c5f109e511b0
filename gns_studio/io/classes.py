"""A folder of classes: a file or a sub-folder for each, named for it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from gns_studio.errors import InputError
from gns_studio.io.inputs import entries_of, inputs_below
from gns_studio.io.names import label_of


def classes_in(folder: Path) -> dict[str, list[Path]]:
    """Each class's files. Other files, such as a manifest, are left out."""
    try:
        entries = entries_of(folder)
    except OSError as error:
        raise InputError(f"{folder} cannot be read as a folder of classes: {error.strerror}.") from error
    return classes_of(entry for entry in entries if entry.is_dir() or any(inputs_below(entry)))


def classes_among(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """A folder by itself is one of classes; otherwise each path is a class."""
    return classes_in(paths[0]) if len(paths) == 1 and not paths[0].is_file() else classes_of(paths)


def classes_of(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """Each path is a class."""
    classes: dict[str, list[Path]] = {}
    origins: dict[str, Path] = {}
    for path in paths:
        label = label_of(path.name if path.is_dir() else path.stem)
        if label in origins:
            raise InputError(
                f"Two classes are named {label!r}: {origins[label]} and {path}. "
                "Rename one, or put both in one sub-folder to make them one class."
            )
        origins[label], classes[label] = path, list(inputs_below(path)) if path.is_dir() else [path]
        if not classes[label]:
            raise InputError(f"The class folder {path} is empty: it holds no images or strokes. Fill it or remove it.")
    return classes
