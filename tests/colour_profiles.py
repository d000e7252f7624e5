"""Small ICC profiles, built from the numbers that define each colour space."""

import struct
from itertools import product

import numpy as np

D50 = np.array([0.9642, 1.0, 0.8249])
D65 = (0.3127, 0.3290)
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
LEVELS = np.linspace(0, 1, 1024)
SRGB_CURVE = np.where(LEVELS < 0.04045, LEVELS / 12.92, ((LEVELS + 0.055) / 1.055) ** 2.4)
# The chromaticities of red, green and blue, and the light at each of LEVELS.
SPACES = {
    "sRGB": ([(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)], SRGB_CURVE),
    "Adobe RGB": ([(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)], LEVELS ** (563 / 256)),
    "Display P3": ([(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)], SRGB_CURVE),
}


def to_xyz(space):
    """The matrix from a space's light to XYZ, with white adapted to D50."""
    *primaries, white = (np.array([x, y, 1 - x - y]) / y for x, y in [*SPACES[space][0], D65])
    columns = np.transpose(primaries)
    gains = np.diag(BRADFORD @ D50 / (BRADFORD @ white))
    return np.linalg.inv(BRADFORD) @ gains @ BRADFORD @ (columns * np.linalg.solve(columns, white))


def stored_in(space, colour):
    """The values that stand for an sRGB colour in another space."""
    light = np.interp(np.divide(colour, 255), LEVELS, SRGB_CURVE)
    light = np.linalg.solve(to_xyz(space), to_xyz("sRGB") @ light)
    return tuple(round(255 * each) for each in np.interp(light, SPACES[space][1], LEVELS))


def rgb_profile(space):
    tags = {}
    for letter, column in zip("rgb", to_xyz(space).T, strict=True):
        tags |= {f"{letter}XYZ": _xyz(column), f"{letter}TRC": _curve(SPACES[space][1])}
    return _profile(b"mntrRGB XYZ ", tags)


def linear_grey_profile():
    return _profile(b"mntrGRAYXYZ ", {"kTRC": _curve(LEVELS)})


def pale_ink_profile():
    """A press on which any full ink but black is a grey of lightness 50, or 119 in sRGB."""
    inks = product((0, 1), repeat=4)
    corners = [(0 if black else 128 if any(others) else 255, 128, 128) for *others, black in inks]
    straight = bytes(range(256))
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + _fixed(np.eye(3).ravel())
    table += straight * 4 + bytes(np.ravel(corners).tolist()) + straight * 3
    return _profile(b"prtrCMYKLab ", {"A2B0": table})


def _fixed(numbers):
    return np.round(np.multiply(numbers, 2**16)).astype(">i4").tobytes()


def _xyz(numbers):
    return b"XYZ \0\0\0\0" + _fixed(numbers)


def _curve(light):
    return struct.pack(">4s4xI", b"curv", len(light)) + (light * 65535).astype(">u2").tobytes()


def _profile(kind, tags):
    tags = tags | {"wtpt": _xyz(D50)}
    index, content, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, tag in tags.items():
        index += struct.pack(">4sII", name.encode(), start + len(content), len(tag))
        content += tag
    size = start + len(content)
    header = struct.pack(">I4xI12s12x4s28x12s48x", size, 0x02100000, kind, b"acsp", _fixed(D50))
    return header + index + content
