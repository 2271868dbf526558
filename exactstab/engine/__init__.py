"""Tables of law ids and the sweeps over them: one package a learner form, behind the interface in `form`.

Why it is fast, with the module that says why the method equals the definition:

- A dataset holds one small id, which equal rational laws share: running/outputs.py.
- The datasets that share n - 1 points are all neighbours, so one sweep serves all their pairs: measures/losses.py.
- Each distinct pair of laws is looked at once: cliques.py.
- Workers sweep tiles of cliques, and return only the leading ones: measures/tiles.py, analysis/tiling.py.
- Equal parts of an ordered table are kept once: running/folds.py, enumerated/folded.py.
- Floats or Arb discard the pairs that an error bound rules out: measures/losses.py, laws.py and divergences.py there.
- Fractions are grouped by denominator, then added as a balanced tree: arrays.py, exact/sums.py.
- A mean loss is linear in the weights, so irrational weights are multiplied in last: laws.py.
- An online learner is walked by its states, and by pairs of them: online/.
- One tree of draws, or one chain of states, serves all count vectors: sampling/.
- A partitioned gap is a coefficient of generating functions: partitioned/.

The float screens work on mantissas and exponents, so they cannot underflow. They assume IEEE arithmetic, and that
NumPy's `log2` and `logaddexp2` err by under 2**-40. The reference and the checker use no such screen.
"""
