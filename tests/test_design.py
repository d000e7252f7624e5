"""Rules of the layout that import-linter cannot check."""

import ast
import re

from problems import ROOT

from ordcore.pipeline.reruns.recipe_builder import RULE_MODULES

SOURCES = {file: ast.parse(file.read_text()) for file in (ROOT / "ordcore").rglob("*.py")}
WORKFLOW = "\n".join(f.read_text() for f in [ROOT / "Snakefile", *ROOT.glob("workflow/rules/*")])


def layer(file):
    return file.relative_to(ROOT / "ordcore").parts[0]


def private_names(tree, defining):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            name, defines = node.attr, isinstance(node.ctx, ast.Store)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            name, defines = node.name, True
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            name, defines = node.id, True
        elif isinstance(node, ast.alias):
            name, defines = node.name, False
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):  # As in hasattr.
            name, defines = node.value, False
        else:
            continue
        if defines == defining and re.fullmatch(r"_[A-Za-z]\w+", name):
            yield name


def test_no_layer_uses_the_underscored_names_of_another():
    homes = {}
    for file, tree in SOURCES.items():
        for name in private_names(tree, defining=True):
            homes.setdefault(name, set()).add(layer(file))
    assert homes["_fit_path"] == {"models"}
    strays = [
        (file.name, name)
        for file, tree in SOURCES.items()
        for name in private_names(tree, defining=False)
        if name in homes and layer(file) not in homes[name]
    ]
    assert not strays


def test_nothing_assigns_to_snakemake_or_uses_its_private_names():
    text = WORKFLOW + "\n".join(file.read_text() for file in SOURCES)
    assert "workflow.configfiles" in text and "from snakemake.exceptions import" in text
    assert not re.findall(r"\bworkflow(?:\.\w+)+ *=[^=]|\bworkflow(?:\.\w+)*\._\w+|setattr", text)
    assert not re.findall(r"(?:from|import) snakemake\S*(?:\._| import .*\b_)\w+", text)


def test_each_rule_runs_the_module_whose_code_its_recipe_hashes():
    found = re.findall(
        r'recipe=f?"<results>/work/recipes/(\w+).*?step\(\s*"([\w.]+)', WORKFLOW, re.S
    )
    assert dict(found) == RULE_MODULES


def test_every_path_in_the_guide_for_developers_exists():
    paths = re.findall(r"`([\w./]+(?:\.py|\.yaml|/))`", (ROOT / "docs/developing.md").read_text())
    assert len(paths) > 50
    assert not [p for p in paths if not ((ROOT / "ordcore" / p).exists() or (ROOT / p).exists())]
