"""Where the workflow's own files are, in a checkout or an installed wheel."""

from ordcore.fingerprint import PACKAGE

_IN_WHEEL = PACKAGE / "_pipeline"
PIPELINE = _IN_WHEEL if _IN_WHEEL.is_dir() else PACKAGE.parent
SNAKEFILE = PIPELINE / "Snakefile"
DEFAULT_CONFIG = PIPELINE / "config.yaml"
SCHEMA = PIPELINE / "workflow" / "config.schema.yaml"
PRESETS = PIPELINE / "workflow" / "presets"
PROFILES = PIPELINE / "workflow" / "profiles"
