"""Compiled code is reused, is never stale or wrong, and a fault in its cache stops no fit."""

import os
import resource
import subprocess
import sys

import pytest
from commands import Lab
from problems import ROOT

KERNEL = """
import sys
from ordcore.solvers.jit import kernel

@kernel
def double(x):
    return 2 * x

print(*(repr(double(eval(text))) for text in sys.argv[1:]))
"""


@pytest.fixture
def double(tmp_path):
    """Runs a tiny kernel in a new process. Gives what it printed, and whether it compiled."""
    (tmp_path / "tiny.py").write_text(KERNEL)

    def call(*numbers, cache=tmp_path / "cache", **options):
        done = subprocess.run(
            [sys.executable, "-B", tmp_path / "tiny.py", *numbers],
            env=os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(ROOT)},
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), "compiling" in done.stderr

    return call


def test_a_truncated_file_is_compiled_again(double, tmp_path):
    assert [double("2"), double("2")] == [("4", True), ("4", False)]
    [file] = tmp_path.rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:500])
    assert [double("2"), double("2")] == [("4", True), ("4", False)]


def test_a_cache_that_cannot_be_written_only_costs_time(double, tmp_path):
    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert double("2", preexec_fn=full_disk) == ("4", True)
    assert not [file for file in (tmp_path / "cache").rglob("*.*") if file.is_file()]
    assert double("2", cache=tmp_path / "tiny.py") == ("4", True)


def test_writers_that_cannot_see_each_other_never_share_a_file(double, tmp_path):
    double("2", cache=tmp_path / "cache")
    double("0.25", cache=tmp_path / "other node")
    [for_whole], [for_fraction] = (
        list((tmp_path / name).rglob("*.nbc")) for name in ("cache", "other node")
    )
    for_fraction.rename(for_whole.with_name(for_fraction.name))
    assert double("2", "0.25") == ("4 0.5", False)


def test_an_edited_kernel_is_compiled_afresh_into_callers_in_other_files(tmp_path):
    lab = Lab.new(tmp_path)
    # In so small a fit, only the compiled interior-point method calls this kernel.
    (lab.folder / "fit.py").write_text("import ordcore; ordcore.SVORIM().fit([[0], [1]], [0, 1])")
    assert not lab.command(module="fit").stdout
    line = "    solution = right.copy()\n"
    lab.edit("ordcore/solvers/linalg.py", line, line + '    print("fresh kernel")\n')
    first, second = (lab.command(module="fit") for _ in range(2))
    assert "fresh kernel" in first.stdout and "compiling" not in second.stderr


def test_a_fit_has_the_same_bits_whether_it_compiles_or_loads_its_kernels(tmp_path):
    fit = (
        "import numpy as np, ordcore; X = np.random.default_rng(0).normal(size=(90, 13));"
        "y = np.digitize(X[:, 0] + X[::-1, 1], [-1, 0, 1]);"
        "print([ordcore.POM().fit(X[:n], y[:n]).coef_.tolist() for n in range(20, 90)])"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    first, second = (
        subprocess.run([sys.executable, "-c", fit], env=environment, capture_output=True, text=True)
        for _ in range(2)
    )
    assert "compiling" in first.stderr and not second.stderr
    assert first.stdout == second.stdout
