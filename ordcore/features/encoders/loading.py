"""What loading a model of either kind has in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ordcore.core.errors import InputError
from ordcore.features.encoders.source import Encoder, first_line

# Only the folder is read, and no code in it is run.
NO_CODE: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
WEIGHTS: dict[str, Any] = {"use_safetensors": True, "dtype": "float32"}


def best_device() -> str:
    """A GPU, if there is one."""
    import torch

    found = torch.accelerator.current_accelerator(check_available=True)
    return "cpu" if found is None else found.type


def load_whole(model_class: Any, folder: Path) -> Any:
    """The library would fill in any weights that it cannot find with random ones."""
    model, report = model_class.from_pretrained(
        folder, output_loading_info=True, **WEIGHTS, **NO_CODE
    )
    # A classifier's checkpoint has no pooler, and no vector comes from one.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ValueError(f"its file lacks weights that the model needs, such as {missing[0]}.")
    return model


@contextmanager
def loading(encoder: Encoder, kind: str) -> Iterator[None]:
    """Silence the library's reports, and turn its many errors into one that names the model."""
    from transformers.utils import logging

    verbosity, has_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"The encoder {encoder.name} needs code from its own repository, which is never "
                "run. Choose a model that the library transformers has built in."
            ) from None
        raise InputError(
            f"The encoder {encoder.name} cannot be used for {kind}: {first_line(error)}"
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        if has_bar:
            logging.enable_progress_bar()
