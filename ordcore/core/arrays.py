"""Names for array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# Unsigned, so that Numba does not test every subscript for a negative value.
Indices = NDArray[np.uint32]
