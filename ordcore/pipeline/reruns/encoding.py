"""What a dataset's texts and pictures add to the recipes: its encoders, and its pictures' hash."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ordcore.core.errors import InputError, errors_about
from ordcore.core.files import value_hash
from ordcore.datasets.sources import ENCODER_KEYS, Source
from ordcore.features.encoders.source import fingerprint_of

# torch, and a model of a few hundred million weights.
ENCODER_MEMORY_MB = 3000
# On one core, with such a model. A text's are for each 100 bytes or so.
TEXT_SECONDS, PICTURE_SECONDS = 0.05, 0.5


@dataclass
class EncodeInputs:
    """What a dataset's `encode` job depends on, beside its tables."""

    # For each of its ENCODER_KEYS, the name of the encoder's file under work/encoders.
    encoders: dict[str, str] = field(default_factory=dict)
    # By that name: the parameters of the job that fetches it, and its folder if it is one.
    fetches: dict[str, dict[str, str]] = field(default_factory=dict)
    encoder_folders: dict[str, str] = field(default_factory=dict)
    # One hash of all the pictures, and for each table the folder that their paths start from.
    pictures: str | None = None
    picture_folders: list[str] = field(default_factory=list)
    seconds: float = 60

    @classmethod
    def of(cls, source: Source) -> Self | None:
        """None if the dataset has no encoder and no pictures."""
        encoding, entry = cls(), source.entry
        with errors_about(f"Dataset {source.name}"):
            for key in filter(entry.get, ENCODER_KEYS):
                if not entry.get(ENCODER_KEYS[key]):
                    raise InputError(
                        f"it has `{key}`, but no `{ENCODER_KEYS[key]}` column for that to read."
                    )
                encoding._add_encoder(key, entry[key])
            if entry.get("images"):
                encoding._add_pictures(source)
        if "encoder" in entry:
            encoding.seconds += TEXT_SECONDS * source.size[0]
        return encoding if encoding.encoders or encoding.pictures else None

    def _add_encoder(self, key: str, stated: str) -> None:
        """The config has made a folder's path absolute."""
        if not os.path.isabs(stated):
            name = re.sub(r"[^\w.@-]", "--", stated)
            self.fetches[name] = {"model": stated}
        elif not os.path.isdir(stated):
            raise InputError(f"its `{key}` is {stated}, but there is no such folder.")
        else:
            fingerprint = fingerprint_of(Path(stated))
            name = f"folder-{fingerprint[:16]}"
            self.fetches[name], self.encoder_folders[name] = {"fingerprint": fingerprint}, stated
        self.encoders[key] = name

    def _add_pictures(self, source: Source) -> None:
        from ordcore.datasets.picture_files import find_pictures, hashes_of  # Slow to import.

        tables = source.files[0].paths
        self.picture_folders = [str(table.parent) for table in tables]
        hashes = hashes_of(find_pictures(source.entry, tables, self.picture_folders))
        self.pictures = value_hash(hashes)
        self.seconds += PICTURE_SECONDS * len({sha for each in hashes for sha in each.values()})
