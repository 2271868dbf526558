"""Following the user's code on unknown counts. What is not on an allow-list raises `Unproved`, with the user's line.

`sources` finds a function's syntax tree, and `interpreter` runs it, once for each of the `paths`. Its values are
`numbers`, `containers`, `runs`, `laws`, `problems` and `samplers`. Real values come in at the `boundary`, and the work
on them is done by `operators` and the `library`.

`counts.elements()` is followed if it is summed, sorted, indexed, sliced or drawn from. So are `rng.flip`, `draw`,
`choice`, `choices`, `randrange` and `randint`, and one `rng.normal` or `rng.laplace` that is shifted, scaled and
returned. Not followed are a float computed from the counts, an error that may be raised in the scope, named tuples, the
order of a set, `functools.cache`, and a change to anything that the call did not create.
"""

from exactstab.prover.tracing.counts import trace_cells, trace_counts
from exactstab.prover.tracing.steps import Steps

__all__ = ["Steps", "trace_cells", "trace_counts"]
