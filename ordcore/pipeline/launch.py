"""The script that a rule runs: `python -P launch.py MODULE --recipe FILE ...`.

It loads the ordcore beside it and nothing else from there, so any environment's Python will do.
"""

import gc
import os
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

# More threads would crowd out other jobs, and could change the last bits of a sum.
THREAD_SETTINGS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "ORDCORE")

if __name__ == "__main__":
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in THREAD_SETTINGS})
    gc.set_threshold(200_000)  # Importing makes many objects and no garbage.
    spec = spec_from_file_location("ordcore", Path(__file__).resolve().parents[1] / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["ordcore"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["ordcore"])
    status = import_module("ordcore.pipeline.run_job").main(sys.argv[1:])
    gc.freeze()  # Nor is there any need to search for garbage on the way out.
    sys.exit(status)
