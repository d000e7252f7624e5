import numpy as np
import pytest
from problems import MIRROR, load, needs_mirror, table_of

from ordcore.core.files import file_hash
from ordcore.datasets import catalogue, catalogue_tables
from ordcore.features.words import Words


@pytest.mark.parametrize(
    ("name", "features", "counts"),
    [
        ("BS", 4, [288, 49, 288]),
        ("SW", 10, [32, 352, 399, 217]),
        ("LE", 4, [93, 280, 403, 197, 27]),
        ("HO5", 13, [102, 101, 101, 101, 101]),
        ("machine_cpu", 6, [42, 42, 42, 42, 41]),
        pytest.param("TO", 2, [35, 87, 79, 68, 31], marks=needs_mirror),
        pytest.param("EU", 91, [180, 107, 130, 214, 105], marks=needs_mirror),
        pytest.param("WR", 11, [10, 53, 681, 638, 199, 18], marks=needs_mirror),
        pytest.param("CA", 21, [1210, 384, 69, 65], marks=needs_mirror),
        pytest.param("AB5", 10, [836, 835, 836, 835, 835], marks=needs_mirror),
        pytest.param("CEFR-SP", 0, [51, 324, 2032, 3087, 1729, 230], marks=needs_mirror),
        pytest.param("BA2-5", 32, [1639, 1638, 1639, 1638, 1638], marks=needs_mirror),
    ],
)
def test_datasets_have_their_known_shape(name, features, counts):
    data = load(name)
    assert table_of(data).shape[1] == features
    assert np.bincount(data.grades.position).tolist() == counts


def test_a_cefr_sentence_is_unquoted_and_has_the_higher_level(tmp_path):
    (tmp_path / "a").write_text('" Stop , he said .\t1\t2\nNA\t6\t5\nSo " it ends .\t3\t3\n')
    data = catalogue_tables.load(catalogue.datasets()["CEFR-SP"], [tmp_path / "a"])
    [(block, texts)] = data.features.only(lambda block: isinstance(block, Words))
    assert catalogue_tables.cefr_sentences(tmp_path / "a")["text"][1] == "NA"
    assert block.column == "text" and list(texts[::2]) == ['" Stop , he said .', 'So " it ends .']
    assert [data.grades.scale[at] for at in data.grades.position] == ["A2", "C2", "B1"]
    assert table_of(data).shape == (3, 0)


@needs_mirror
def test_every_pinned_hash_is_that_of_the_real_file():
    for entry in (catalogue.datasets() | catalogue.voted()).values():
        for file in entry["files"]:
            pin = catalogue.download_of(file)
            assert (
                file_hash(MIRROR / file) == pin["sha256"]
                if pin
                else (catalogue.BUNDLED / file).exists()
            )
