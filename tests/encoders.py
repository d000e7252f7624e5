"""Small real encoders, for tests that skip where those cannot be had."""

import os
from functools import cache

import pytest

from ordcore.core.errors import InputError
from ordcore.features.encoders.source import find_encoder

TEXT, OTHER_TEXT = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-MiniLM-L12-v2",
)
E5 = "intfloat/e5-small-v2"
# A convolutional network, and a transformer.
PICTURE, OTHER_PICTURE = "microsoft/resnet-50", "google/vit-base-patch16-224"


@cache
def _found(name):
    try:
        return find_encoder(name)
    except InputError as error:
        return str(error)


def encoder_or_skip(name):
    """With ORDCORE_TEST_ENCODERS set, as in CI, one that is absent fails the test."""
    if isinstance(found := _found(name), str):
        (pytest.fail if os.environ.get("ORDCORE_TEST_ENCODERS") else pytest.skip)(found)
    return found
