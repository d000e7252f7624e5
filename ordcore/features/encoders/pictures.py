"""Pictures as vectors, from two of a model's layers.

The last tells what a picture shows, and an early one how it looks, such as blurred or grainy.
Either may be what is graded, so each makes a block of its own.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ordcore.core.arrays import Floats
from ordcore.core.errors import InputError
from ordcore.features.embedding_cache import cached_vectors, picture_hash
from ordcore.features.encoders.loading import NO_CODE, best_device, load_whole, loading
from ordcore.features.encoders.source import Encoder
from ordcore.inputs.pictures import Picture

# Saved models rely on which layers are taken, and how. Another way would need a new version.
# Version 1 encodes a picture's values as they are stored, and 2 in sRGB.
VERSION = 2
# Where each lies, as a share of the model's depth. Stored files hold these names.
LAYERS = {"early layer": 0.25, "last layer": 1.0}


def embed_pictures(
    encoder: Encoder, pictures: Sequence[Picture], version: int = VERSION
) -> dict[str, NDArray[np.float32]]:
    """For each of LAYERS, a row for each picture."""
    load = cache(lambda: _load(encoder))

    def embed(places: Sequence[int]) -> Floats:
        return np.array([load()(pictures[at].open(as_stored=version == 1)) for at in places])

    maker = f"picture-{version}-{encoder.fingerprint[:32]}"
    found = cached_vectors(maker, list(map(picture_hash, pictures)), embed, "Encoding pictures")
    return {layer: found[:, at] for at, layer in enumerate(LAYERS)}


def _load(encoder: Encoder) -> Callable[[Image.Image], Floats]:
    if not encoder.takes_pictures:
        raise InputError(
            f"The encoder {encoder.name} is not for pictures: it has no image processor, in "
            "preprocessor_config.json or processor_config.json."
        )
    with loading(encoder, "pictures"):
        import torch
        from transformers import AutoImageProcessor, AutoModel

        # Pillow's resizing, so that the vectors do not depend on whether torchvision is installed.
        prepare = AutoImageProcessor.from_pretrained(encoder.folder, backend="pil", **NO_CODE)
        model, device = load_whole(AutoModel, encoder.folder), best_device()
        blank = Image.new("RGB", (256, 256))
        height, width = prepare(blank, return_tensors="pt")["pixel_values"].shape[-2:]
        model = getattr(model, "vision_model", model).to(device)  # As CLIP also has one for text.

        def embed(image: Image.Image) -> Floats:
            # The model's own resizing would crop it, and a fault may lie at its edge.
            uncropped = {"do_resize": False, "do_center_crop": False, "return_tensors": "pt"}
            pixels = prepare(image.resize((width, height)), **uncropped)["pixel_values"]
            with torch.inference_mode():
                layers = model(pixels.to(device), output_hidden_states=True).hidden_states
            taken = (layers[round(depth * (len(layers) - 1))][0] for depth in LAYERS.values())
            vectors = [_pooled(layer.cpu().numpy()) for layer in taken]
            size = max(map(len, vectors))  # The early layers of some models are narrower.
            return np.array([np.pad(vector, (0, size - len(vector))) for vector in vectors])

        embed(blank)  # A first picture shows whether it works.
    return embed


def _pooled(layer: Floats) -> Floats:
    """The mean over a transformer's patches, or a convolution's places, with a length of 1."""
    mean = layer.mean(axis=0) if layer.ndim == 2 else layer.mean(axis=(1, 2))
    return np.asarray(mean / (np.linalg.norm(mean) or 1.0))
