"""The files of the fit cache. One job writes each, a line at a time, so it needs no lock.

A line is a checksum and a JSON object. A line with a `key` is an answer. Any other is a header,
which says with what the answers were made; it is written again as that grows, and the last counts.
"""

import base64
import json
import os
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ordcore.core.files import Arrays

FORMAT = 1


@dataclass
class Log:
    file: Path
    # Its `format`, the method's `dependencies`, the `environment`, and any folder it came `from`.
    header: dict[str, Any]
    answers: dict[str, dict[str, Any]]

    @classmethod
    def new(cls, folder: Path, seed: int) -> Self:
        """Nothing is written yet. The names of later files sort after those of earlier ones."""
        return cls(folder / f"{seed}.{time.time_ns():x}-{os.urandom(4).hex()}.fits", {}, {})

    @classmethod
    def read(cls, file: Path) -> Self | None:
        """None if it is of another format, or damaged before its end, as a header may be lost.

        A last line that a kill cut short is passed over.
        """
        log = cls(file, {}, {})
        with suppress(OSError):
            for line in file.read_bytes().split(b"\n")[:-1]:
                if line[:9] != _checksum(line[9:]):
                    return None
                if "key" in (content := json.loads(line[9:])):
                    log.answers[content["key"]] = content
                else:
                    log.header = content
        return log if log.header.get("format") == FORMAT else None

    def add(self, header: Mapping[str, Any], *answers: dict[str, Any]) -> None:
        header = {"format": FORMAT, **header}
        contents = answers if header == self.header else [header, *answers]
        texts = [json.dumps(content).encode() for content in contents]
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("ab") as file:
            file.write(b"".join(_checksum(text) + text + b"\n" for text in texts))
        self.header = header
        self.answers |= {answer["key"]: answer for answer in answers}


def seed_of(file: Path) -> str:
    return file.name.partition(".")[0]


def encoded(arrays: Arrays) -> dict[str, Any]:
    return {
        name: [a.dtype.str, a.shape, base64.b64encode(zlib.compress(a.tobytes(), 1)).decode()]
        for name, a in ((name, np.asarray(each)) for name, each in arrays.items())
    }


def decoded(stored: Mapping[str, Any]) -> Arrays:
    return {
        name: np.frombuffer(bytearray(zlib.decompress(base64.b64decode(text))), dtype).reshape(
            shape
        )
        for name, (dtype, shape, text) in stored.items()
    }


def _checksum(text: bytes) -> bytes:
    return b"%08x " % zlib.crc32(text)
