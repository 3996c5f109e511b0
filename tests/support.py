"""Characters and files that several tests use."""

import io
import sys
import zipfile
from collections import deque
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from gns_studio.core.geometry import resample
from gns_studio.core.render import bitmap
from gns_studio.inference.mcmc.chains import chains_in_steps
from gns_studio.io.examples import example_drawings
from gns_studio.plot.picture import stroke_colour

PROGRAM = str(Path(sys.executable).with_name("gns-studio"))


def line(*coordinates):
    return resample(np.array(coordinates, dtype=float).reshape(-1, 2))


def ring(x=52, y=52, radius=28):
    angles = np.linspace(0, 2 * np.pi, 100)
    return resample(np.column_stack([x - radius * np.sin(angles), y - radius * np.cos(angles)]))


BAR = [line(52, 22, 52, 82)]
TEE = [line(22, 24, 82, 24), line(52, 24, 52, 84)]
CROSS = [line(52, 22, 52, 82), line(22, 52, 82, 52)]
LOLLIPOP = [ring(52, 38, 16), line(52, 54, 52, 86)]


def png(paths):
    file = io.BytesIO()
    Image.fromarray(~bitmap(paths)).save(file, "PNG")
    return file.getvalue()


def page_of(characters):
    row = np.hstack([np.pad(~bitmap(paths), 15, constant_values=True) for paths in characters])
    return Image.fromarray(row).convert("L").resize((3 * row.shape[1], 3 * row.shape[0]), Image.Resampling.BILINEAR)


def stroke_text(paths):
    rows = ("".join(f"{x},{-y},{10 * index}\n" for index, (x, y) in enumerate(path)) for path in paths)
    return "START\n" + "".join(f"{row}BREAK\n" for row in rows)


def write_omniglot(root, split, alphabets, drawers=2):
    rng = np.random.default_rng(0)
    characters = [TEE, CROSS, *([resample(path) for path in each.paths] for each in example_drawings().values())][:4]
    with (
        zipfile.ZipFile(root / f"images_{split}.zip", "w") as images,
        zipfile.ZipFile(root / f"strokes_{split}.zip", "w") as strokes,
    ):
        for alphabet in alphabets:
            for number, character in enumerate(characters, 1):
                for drawer in range(1, drawers + 1):
                    warp = np.eye(2) + rng.normal(0, 0.04, (2, 2))
                    paths = [(path - 52) @ warp + 52 for path in character]
                    name = f"{split}/{alphabet}/character{number:02}/{number:04}_{drawer:02}"
                    images.writestr(f"images_{name}.png", png(paths))
                    strokes.writestr(f"strokes_{name}.txt", stroke_text(paths))


def coloured(screenshot, colour, within=4):
    return np.abs(np.asarray(screenshot.convert("RGB"), dtype=int) - ImageColor.getrgb(colour)).max(-1) <= within


def stroke_pixels(screenshot, stroke):
    return coloured(screenshot, stroke_colour(stroke))


def run_chains(model, result, chosen, steps):
    return deque(chains_in_steps(model, result, chosen, steps), maxlen=1)[0]
