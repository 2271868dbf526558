"""Generated online and partitioned problems, with the hard shapes on purpose."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np
from hypothesis import strategies as st

import exactstab as es
from tests.strategies import distributions, laws, small


@dataclass
class Box:
    value: int


def _set(state, key, value):
    state[key] = value
    return state


# How a number is held as a state: (make, read, write). `write` changes its argument wherever it can.
WRAPPERS = [
    (lambda s: s, lambda s: s, lambda state, s: s),
    (lambda s: (Fraction(s), "x"), lambda s: int(s[0]), lambda state, s: (Fraction(s), "x")),
    (lambda s: {"w": [s]}, lambda s: s["w"][0], lambda state, s: {"w": _set(state["w"], 0, s)}),
    (lambda s: np.array([s, 0]), lambda s: int(s[0]), lambda state, s: _set(state, 0, s)),
    (Box, lambda s: s.value, lambda state, s: setattr(state, "value", s) or state),
]


def _answers(size, random):
    return laws(size) | st.integers(0, size - 1) if random else st.integers(0, size - 1)


@st.composite
def online_problems(draw):
    """An online problem, the same learner as a plain one that shares no code with `es.online`, and n."""
    m, n = draw(st.sampled_from([(2, 3), (3, 2), (2, 4), (3, 3), (2, 1), (1, 2), (3, 1)]))
    states, hypotheses = draw(st.integers(1, 4)), draw(st.integers(1, 3))
    period = draw(st.sampled_from([1, n]))
    step_answers = _answers(states, draw(st.booleans()))
    moves = [[[draw(step_answers) for _ in range(m)] for _ in range(states)] for _ in range(period)]
    start = draw(_answers(states, draw(st.booleans())))
    finish_answers = _answers(hypotheses, draw(st.booleans()))
    endings = [draw(finish_answers) for _ in range(states)]
    losses = [[draw(small) for _ in range(m)] for _ in range(hypotheses)]
    make, read, write = draw(st.sampled_from(WRAPPERS))

    def step(state, z, t):
        answer = moves[(t - 1) % period][read(state)][z]
        return answer.map(make) if isinstance(answer, es.Law) else write(state, answer)

    def step_with_rng(state, z, t, rng):
        answer = moves[(t - 1) % period][read(state)][z]
        return write(state, rng.draw(answer) if isinstance(answer, es.Law) else answer)

    def plain(sample):
        law = es.Law({0: 1}).then(lambda _: start)
        for t, z in enumerate(sample):
            law = law.then(lambda s, t=t, z=z: moves[t % period][s][z])
        return law.then(endings.__getitem__)

    learner = es.online(
        start.map(make) if isinstance(start, es.Law) else make(start),
        draw(st.sampled_from([step, step_with_rng])),
        lambda state: endings[read(state)],
    )
    rest = {"domain": range(m), "loss": lambda h, z: losses[h][z], "distribution": draw(distributions(m))}
    return es.Problem(learner=learner, **rest), es.Problem(learner=plain, **rest), n


@st.composite
def cell_problems(draw, m, n):
    hypotheses = draw(st.integers(1, 3))
    answers = _answers(hypotheses, draw(st.booleans()))
    if draw(st.booleans()):
        answers = laws(hypotheses, st.integers(1, 5))
    table = {s: draw(answers) for k in range(n + 1) for s in combinations_with_replacement(range(m), k)}
    losses = [[draw(small) for _ in range(m)] for _ in range(hypotheses)]
    return es.Problem(
        domain=range(m),
        learner=es.on_counts(lambda counts: table[tuple(counts.elements())]),
        loss=lambda h, z: losses[h][z],
        distribution=draw(distributions(m)),
    )


# The points and copies of each kind, and n.
SHAPES = [
    ([(2, 2)], 2),
    ([(2, 1), (1, 1)], 3),
    ([(1, 2)], 4),
    ([(1, 1), (1, 1)], 3),
    ([(1, 3)], 3),
    ([(2, 1), (1, 2)], 2),
    ([(1, 1), (2, 1), (1, 1)], 2),
    ([(1, 1), (1, 1), (1, 1)], 3),
    ([(2, 2)], 3),
    ([(2, 2), (1, 1)], 1),
    ([(2, 1)], 3),
]


@st.composite
def partitioned_problems(draw):
    kinds, n = draw(st.sampled_from(SHAPES))
    weights = draw(
        st.lists(st.sampled_from([1, 0, 2, Fraction(1, 3)]), min_size=len(kinds), max_size=len(kinds)).filter(any)
    )
    cells = [es.Cell(draw(cell_problems(m, n)), copies, w) for (m, copies), w in zip(kinds, weights, strict=True)]
    return es.partitioned(cells), n
