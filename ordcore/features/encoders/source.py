"""Find an encoder's files, on Hugging Face or in a folder, and tell one encoder from another."""

import os
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ordcore.core import progress
from ordcore.core.errors import InputError
from ordcore.core.files import file_hash, read_json, value_hash

PACKAGES = ("torch", "transformers", "sentence_transformers", "huggingface_hub")
# Weights, settings and vocabularies. Code is never fetched, and nor are pickled weights.
WANTED = ("model*.safetensors", "*/model.safetensors", "*.json", "*.txt", "*.model")
UNWANTED = (".*", "onnx/*", "openvino/*", "coreml/*", "eval/*")


@dataclass(frozen=True)
class EncoderIdentity:
    """What a model file and a run's records keep of an encoder."""

    # Its name on Hugging Face, or its folder.
    name: str
    # The commit on Hugging Face, or "" for a folder.
    revision: str
    # A hash of its files, which a copy in a folder shares.
    fingerprint: str

    def __str__(self) -> str:
        if self.revision:
            return f"{self.name} at {self.revision[:8]}"
        return f"{self.name} with files {self.fingerprint[:8]}"

    def find(self, stated: str | None, option: str) -> "Encoder":
        """That very encoder, from where it was or from where the user now says that it is."""
        if stated is None and not self.revision and not os.path.isdir(self.name):
            raise InputError(
                f"The model was fitted with the encoder in {self.name}, which is not there. Name "
                f"its folder in {option}."
            )
        if stated in (None, self.name):
            stated = f"{self.name}@{self.revision}" if self.revision else self.name
        found = find_encoder(str(stated))
        if found.fingerprint != self.fingerprint:
            raise InputError(
                f"The model was fitted with the encoder {self}, and {found} is another. Name the "
                f"same one in {option}, or run `ordcore grade` again with the new one."
            )
        return found


@dataclass(frozen=True)
class Encoder(EncoderIdentity):
    folder: Path

    @property
    def takes_pictures(self) -> bool:
        """transformers 5 saves the image processor of a model such as CLIP with its other parts."""
        parts = read_json(self.folder / "processor_config.json")
        is_a_part = isinstance(parts, dict) and "image_processor" in parts
        return is_a_part or (self.folder / "preprocessor_config.json").exists()


def require_extra() -> None:
    if not all(map(find_spec, PACKAGES)):
        raise InputError(
            "An encoder needs the extra ordcore[encoders]. In ordcore's folder, run: "
            'pip install ".[encoders]"'
        )


def find_encoder(stated: str) -> Encoder:
    """`stated` is a folder, a name on Hugging Face, or NAME@REVISION. A name is fetched."""
    require_extra()
    if os.path.isdir(stated):
        folder = Path(stated).resolve()
        return Encoder(str(folder), "", fingerprint_of(folder), folder)
    name, _, revision = stated.partition("@")
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise InputError(f"The encoder {stated!r} is no folder, and no name on Hugging Face.")
    folder = _fetch(name, revision or None)
    return Encoder(name, folder.name, fingerprint_of(folder, name), folder)


def _fetch(name: str, revision: str | None) -> Path:
    """The folder in Hugging Face's cache, which is named by the commit."""
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    class NoBar(tqdm):  # The stage shows, and the library's bars would scramble it.
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

    patterns = {"allow_patterns": list(WANTED), "ignore_patterns": list(UNWANTED)}
    try:
        with progress.stage(f"Fetching {name}"):
            return Path(snapshot_download(name, revision=revision, tqdm_class=NoBar, **patterns))
    except Exception as error:  # Its own errors, and those of its HTTP client.
        raise InputError(
            f"The encoder {name!r} is no folder here, and could not be fetched from Hugging Face. "
            f"Check the name and the network, or give a folder. {first_line(error)}"
        ) from None


def fingerprint_of(folder: Path, name: str | None = None) -> str:
    paths = (file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    files = [
        path
        for path in paths
        if any(fnmatch(path, each) for each in WANTED)
        and not any(fnmatch(path, each) for each in UNWANTED)
    ]
    lacking = [] if any(path.endswith(".safetensors") for path in files) else ["model.safetensors"]
    # For a later layer, sentence-transformers would fall back on its pickle.
    for pickle in folder.glob("*/**/pytorch_model.bin"):
        if not any(pickle.parent.glob("model*.safetensors")):
            lacking.append(f"{pickle.parent.relative_to(folder)}/model.safetensors")
    if lacking:
        raise InputError(
            f"The encoder {name or folder} has no {lacking[0]}. Weights in other forms are not "
            "read, since they can hold code."
        )
    return value_hash({path: file_hash(folder / path) for path in files})


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
