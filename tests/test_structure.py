"""The rules of docs/architecture.md that `lint-imports` does not hold."""

import ast
from collections import Counter

from tests.support import TESTS

PACKAGE = TESTS.parent / "exactstab"
MODULES = {
    path.relative_to(PACKAGE): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    if "catalog" not in path.relative_to(PACKAGE).parts[:1]
}
# Public in spite of the underscore: those of named tuples, `os`, `sys`, mpmath, and scikit-learn before 1.6.
NOT_OURS = {"_asdict", "_fields", "_make", "_replace", "_exit", "_getframe", "_mpf_", "_get_tags", "_safe_indexing"}


def foreign_private_names(tree):
    """The private names that a module imports, or reads without defining them."""
    defined, read, imported = set(NOT_OURS), set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined.add(node.name)
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            defined.add(node.target.id)
        elif isinstance(node, ast.Attribute):
            own = isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
            (defined if own else read).add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            imported.update(alias.name for alias in node.names)
    return {name for name in (read - defined) | imported if name.startswith("_") and not name.endswith("__")}


def test_no_module_reads_anothers_private_names():
    assert foreign_private_names(ast.parse("from a import _b\nself._c = x._d + self._c + self._e")) == {
        "_b",
        "_d",
        "_e",
    }
    assert {str(path): names for path, tree in MODULES.items() if (names := foreign_private_names(tree))} == {}


def test_the_name_of_a_type_means_one_thing():
    def types(tree):
        for node in tree.body:
            targets = getattr(node, "targets", None) or [getattr(node, "target", node)]
            name = getattr(targets[0], "id", None) or getattr(node, "name", "")
            if name[:1].isupper() and not name.removesuffix("_co").isupper():
                yield name

    counts = Counter(name for tree in MODULES.values() for name in types(tree))
    assert counts["Problem"] == counts["Dataset"] == 1
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_tests_mirror_the_package():
    def folders(root):
        return {path.parent.name for path in root.glob("*/__init__.py")}

    assert folders(TESTS) - {"benchmarks"} == folders(PACKAGE) | {"catalog"}
