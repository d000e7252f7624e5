"""Where the workflow's own files are, in a checkout or an installed wheel."""

from ordcore.core.code_hashes import PACKAGE

_IN_WHEEL = PACKAGE / "_workflow"
ROOT = _IN_WHEEL if _IN_WHEEL.is_dir() else PACKAGE.parent
SNAKEFILE = str(ROOT / "Snakefile")
DEFAULT_CONFIG = ROOT / "config.yaml"
DEFAULT_PROFILE = ROOT / "profiles" / "default"
SCHEMA = ROOT / "workflow" / "config.schema.yaml"
PRESETS = ROOT / "workflow" / "presets"
PROFILES = ROOT / "workflow" / "profiles"
JOB_ENVIRONMENT = ROOT / "envs" / "environment.yaml"
