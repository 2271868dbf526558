"""`exactstab list`."""

from __future__ import annotations

from exactstab.cli import options
from exactstab.cli.running import print_json


def run(as_json: options.JsonOption = False) -> None:
    """List the catalog of learners.

    \b
    Examples:
      exactstab list
      exactstab analyze randomized_response --n 3 --set flip=1/3
    """
    from exactstab.codec import encode_item
    from exactstab.display.text import item_text
    from exactstab.inputs.loader import Family, catalog_files
    from exactstab.report.terminal import print_table

    families = [Family(name) for name in catalog_files()]
    entries = [
        (f.name, f.build(2).learner.form, f.defaults, " ".join(f.doc.split("\n\n")[0].split())) for f in families
    ]
    if as_json:
        learners = [
            {
                "name": name,
                "form": form,
                "parameters": {k: encode_item(v) for k, v in defaults.items()},
                "summary": line,
            }
            for name, form, defaults, line in entries
        ]
        print_json({"learners": learners})
    else:
        print_table(
            ("name", "form", "parameters", "summary"),
            (
                (name, form, " ".join(f"{k}={item_text(v).replace(' ', '')}" for k, v in defaults.items()), line)
                for name, form, defaults, line in entries
            ),
        )
