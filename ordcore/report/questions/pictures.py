"""Items' pictures for raters to judge, stored so that compression adds no visible fault."""

import io
from typing import Any, NamedTuple

from PIL import Image

from ordcore.inputs.pictures import Picture

# A picture that takes more without any loss is stored as a fine JPEG.
MAX_LOSSLESS_BYTES = 300_000


class ShownPicture(NamedTuple):
    content: bytes
    media_type: str
    size: tuple[int, int]
    is_scaled: bool


def shown_picture(picture: Picture, longest_side: int, lossless_format: str) -> ShownPicture:
    """It has no metadata, which might tell where it came from."""
    image = picture.open()
    is_scaled = max(image.size) > longest_side
    image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS, reducing_gap=None)
    # The least effort: more takes seconds a picture, and saves little.
    kind, content = lossless_format, _saved(image, lossless_format, lossless=True, method=0)
    if len(content) > MAX_LOSSLESS_BYTES:
        jpeg = _saved(image, "JPEG", quality=95, subsampling="4:4:4")
        kind, content = ("JPEG", jpeg) if len(jpeg) < len(content) else (kind, content)
    return ShownPicture(content, f"image/{kind.lower()}", image.size, is_scaled)


def _saved(image: Image.Image, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
