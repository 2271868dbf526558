"""Ignore the sample and always give the same label.

Every stability measure is 0, and so is the expected gap. The gap itself is not: the empirical risk still varies.

Proof: exactstab prove constant "gamma == 0 and beta == 0"
Topic: Baselines.
"""

import exactstab as es


def problem(label: int = 0) -> es.Problem:
    if not isinstance(label, int) or label not in (0, 1):
        raise es.InputError(f"label is {label}. Give the label 0 or 1.")

    return es.Problem(domain=[0, 1], learner=es.on_counts(lambda counts: label), loss=lambda h, z: h != z)
