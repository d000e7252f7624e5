"""Pages that need no network: templates that escape all text, with code and pictures inline."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **values: Any) -> bytes:
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"data_url": data_url, "kind": lambda part: type(part).__name__}
    templates.globals |= {"code": _code, "code_hash": _code_hash}
    return templates.get_template(template).render(values).encode()


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _code(name: str) -> str:
    return (TEMPLATES / name).read_text("utf-8")


def _code_hash(name: str) -> str:
    """A page's security policy lists these, so that no other code can run in it."""
    digest = hashlib.sha256(_code(name).encode()).digest()
    return f"sha256-{base64.b64encode(digest).decode()}"
