"""Problem files that ship with exactstab. Each uses the public API alone.

Import it as `exactstab.catalog`, since `import catalog` loads a second copy. The link exactstab/catalog serves editable
installs and mypy, and `package-dir` in pyproject.toml serves clones without links.
"""
