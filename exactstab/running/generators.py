"""The random generators of Python and NumPy."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

GENERATORS = (random.Random, np.random.RandomState, np.random.BitGenerator, np.random.SeedSequence)
"""The types that have a state to draw from. A NumPy `Generator` holds a `BitGenerator`."""

PYTHON_GLOBAL: Any = vars(random)["_inst"]
GLOBAL_GENERATORS = PYTHON_GLOBAL, vars(np.random.mtrand)["_rand"]
_MOST_DRAWS = 100_000


def state_of(generator: Any) -> object:
    """Everything that decides its next draws, with the normal that it may have in store."""
    if isinstance(generator, random.Random):
        return random.Random.getstate(generator)
    if isinstance(generator, np.random.SeedSequence):
        return generator.n_children_spawned
    if isinstance(generator, np.random.RandomState):
        return _comparable(generator.get_state(legacy=False))
    return _comparable(generator.state), getattr(generator.seed_seq, "n_children_spawned", 0)


def _comparable(state: Any) -> object:
    if isinstance(state, dict):
        return list(map(_comparable, state.values()))
    return state.tobytes() if isinstance(state, np.ndarray) else state


def bits_of(generator: Any) -> Any:
    """What takes its seed: for a `RandomState`, its bit generator."""
    return getattr(generator, "_bit_generator", generator)


def drew_since(state: dict[str, Any], generator: Any) -> bool:
    """Whether a bit generator has spawned, or came from that state by a modest number of draws and not by being set."""
    twin = type(generator)(0)
    twin.state = state
    stream = twin.random_raw(_MOST_DRAWS).tobytes()
    twin.state = generator.state
    return bool(generator.seed_seq.n_children_spawned) or twin.random_raw(4).tobytes() in stream


def nudge(generator: Any) -> None:
    if isinstance(generator, np.random.BitGenerator):
        generator.random_raw()
    elif not isinstance(generator, np.random.SeedSequence):
        generator.random()


def generator_state() -> object:
    """The state of the global generators of Python and NumPy."""
    return list(map(state_of, GLOBAL_GENERATORS))
