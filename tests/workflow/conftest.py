import pytest
from commands import Lab


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    lab = Lab.new(tmp_path_factory.mktemp("finished"))
    lab.run()
    return lab


@pytest.fixture
def lab(finished, tmp_path):
    """A finished tiny study, moved to a path with a space in it."""
    return finished.copy_to(tmp_path / "my lab")
