"""The seeds of a scikit-learn estimator, and the refusal of one that lacks them.

An estimator of scikit-learn needs none if it draws nothing, or only a seed that `unused_seeds` lists. That exemption is
for `from_sklearn` alone. An estimator of another library must always set its random_state, if it has one.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from exactstab.errors import InputError


def random_parts(estimator: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each random_state with its name and its owner: the estimator, one nested in it, or a splitter."""
    parameters = estimator.get_params(deep=True)
    for name, part in [("", estimator), *parameters.items()]:
        path = f"{name}__random_state".removeprefix("__")
        if path in parameters:
            yield path, part, parameters[path]
        elif hasattr(part, "random_state"):
            yield path, part, part.random_state


def free_randomness(estimator: Any, unseeded: list[str]) -> InputError:
    parts = [(name, owner) for name, owner, _ in random_parts(estimator) if name in unseeded]
    # SVR has the attribute, and no such parameter.
    names = [name for name, owner in parts if not hasattr(owner, "get_params") or "random_state" in owner.get_params()]
    cause = f"{type(estimator).__name__} has free randomness, which cannot be enumerated."
    if not names:
        return InputError(
            f"{cause} It draws from a global generator, and has no random_state left to set. Seed the code that draws, "
            "as with np.random.default_rng(0), to measure that one seed."
        )
    seed = f"{' and '.join(names)} to a whole number, to measure that one seed."
    if any(hasattr(owner, "bootstrap") for _, owner in parts):
        return InputError(
            f"{cause} To measure the bagging itself, over all its draws, start from the recipe that this writes: "
            f"exactstab new bagged.py --form bagging. Or set {seed}"
        )
    return InputError(f"{cause} Set {seed}")
