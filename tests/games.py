"""Data with enough characters and drawers for the games."""

import zipfile

import numpy as np

from tests.support import line, png


def write_people(root, split="evaluation", alphabets=("Gamma",), characters=14, drawers=10):
    """Zigzags in a small, shaky hand, towards one corner of the page."""
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(root / f"images_{split}.zip", "w") as images:
        for alphabet in alphabets:
            for number in range(1, characters + 1):
                corners = np.column_stack([[10, 25, 40, 55], rng.uniform(10, 55, 4)])[:, :: rng.choice([1, -1])]
                for drawer in range(1, drawers + 1):
                    name = f"images_{split}/{alphabet}/character{number:02}/{number:04}_{drawer:02}.png"
                    images.writestr(name, png([line(*(corners + rng.normal(0, 0.7, (4, 2))).ravel())]))
    return root


def write_runs(root, characters, runs=2):
    """Query n is of the class counted n from the end."""
    with zipfile.ZipFile(root / "all_runs.zip", "w") as archive:
        for run in range(1, runs + 1):
            lines = []
            for number, paths in enumerate(characters, 1):
                query = f"run{run:02}/test/item{len(characters) + 1 - number:02}.png"
                example = f"run{run:02}/training/class{number:02}.png"
                archive.writestr(example, png(paths))
                archive.writestr(query, png([path + run for path in paths]))
                lines.append(f"{query} {example}\n")
            archive.writestr(f"run{run:02}/class_labels.txt", "".join(lines))
    return root
