"""Real photographs from scikit-image, with simulated damage whose level is the grade."""

import io
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

SOURCES = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "coffee.png", "coins.png"),
    *("grass.png", "gravel.png", "hubble_deep_field.jpg", "ihc.png", "moon.png"),
    *("motorcycle_left.png", "retina.jpg", "rocket.jpg"),
)
N_GRADES, SIDE = 5, 224
Damage = Callable[[Image.Image, float, np.random.Generator], Image.Image]


def _blur(image: Image.Image, level: float, _: np.random.Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(4 * level))


def _noise(image: Image.Image, level: float, rng: np.random.Generator) -> Image.Image:
    noisy = np.asarray(image) + rng.normal(0, 40 * level, (SIDE, SIDE, 3))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def _compression(image: Image.Image, level: float, _: np.random.Generator) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=round(90 * (3 / 90) ** level))
    return Image.open(file)


DAMAGES: dict[str, Damage] = {"blur": _blur, "noise": _noise, "JPEG": _compression}


def damaged_crops(folder: Path, per_source: int, seed: int) -> pd.DataFrame:
    """Write random crops, each with one kind of damage. Grade 1 has the most."""
    rng, rows = np.random.default_rng(seed), []
    for source in SOURCES:
        with (files("skimage") / "data" / source).open("rb") as file:
            whole = Image.open(file).convert("RGB")
        for _ in range(per_source):
            side = rng.uniform(SIDE, min(*whole.size, 2 * SIDE))
            left, top = (rng.uniform(0, length - side) for length in whole.size)
            crop = whole.resize((SIDE, SIDE), box=(left, top, left + side, top + side))
            quality, path = rng.random(), folder / f"{len(rows)}.png"
            damage = list(DAMAGES)[rng.integers(len(DAMAGES))]
            DAMAGES[damage](crop, 1 - quality, rng).save(path)
            rows.append((str(path), source, damage, quality, 1 + int(N_GRADES * quality)))
    return pd.DataFrame(rows, columns=["picture", "group", "damage", "quality", "target"])
