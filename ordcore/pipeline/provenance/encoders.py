"""Find again the very encoder that a record names."""

from pathlib import Path

from ordcore.core.errors import InputError
from ordcore.features.encoders.source import Encoder, EncoderIdentity, find_encoder
from ordcore.pipeline.provenance.records import EncoderRecord


def recorded_encoder(recorded: EncoderRecord, out: Path) -> Encoder:
    """`out` is the results folder, from which an encoder's folder is sought first."""
    if recorded["revision"]:
        places = [f"{recorded['name']}@{recorded['revision']}"]
    else:
        places = [str((out / at).resolve()) for at in recorded["folders"] if (out / at).is_dir()]
    for encoder in map(find_encoder, places):
        if encoder.fingerprint == recorded["fingerprint"]:
            return encoder
    wanted = EncoderIdentity(recorded["name"], recorded["revision"], recorded["fingerprint"])
    if places:
        raise InputError(f"The files of {places[0]} have changed. The run needs {wanted}.")
    raise InputError(
        f"The run needs the encoder {wanted}. Put it in {(out / recorded['folders'][0]).resolve()}."
    )


def is_at_hand(recorded: EncoderRecord) -> bool:
    """Whether it can be loaded with no network. A folder is checked whenever a run is planned."""
    from huggingface_hub import try_to_load_from_cache

    name, revision = recorded["name"], recorded["revision"]
    return not revision or isinstance(
        try_to_load_from_cache(name, "config.json", revision=revision), str
    )
