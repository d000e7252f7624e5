from ordcore.core.code_hashes import closure_hashes


def test_a_users_packages_are_part_of_their_code(tmp_path):
    (tmp_path / "helpers").mkdir()
    for name, text in {
        "mine": "import helpers.util",
        "helpers/util": "",
        "helpers/__init__": "",
    }.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert list(closure_hashes([tmp_path / "mine.py"], tmp_path)) == [
        "helpers/__init__.py",
        "helpers/util.py",
        "mine.py",
    ]


def test_code_that_imports_the_package_depends_on_every_model(tmp_path):
    (tmp_path / "mine.py").write_text("import ordcore")
    hashed = closure_hashes([tmp_path / "mine.py"], tmp_path)
    assert {"ordcore/models/papers/svlor.py", "ordcore/solvers/paired/duels.py"} <= hashed.keys()
