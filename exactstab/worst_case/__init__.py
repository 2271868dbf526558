"""`worst`: the worst learner there is under a stability constraint, with a certificate.

A finite program covers every learner:

- Under `gamma`, the constraint and `Gbar` depend only on the mean loss at each point. So a learner is m numbers in
  [0, 1] for each dataset, and every such table is a deterministic learner.
- Under `beta` or `dp_ratio`, 2**m hypotheses are enough. Turn a hypothesis h into m random bits, where bit z is 1 with
  probability loss(h, z), and use the bits as the losses. The gap stays the same, and processing an output cannot raise
  total variation or a ratio of probabilities.
- For the gap, order does not matter. Shuffling the sample first keeps the gap, since the points are independent and
  alike. It keeps the constraint, which is convex, since one shuffle takes neighbours to neighbours. A tail is not
  linear in the learner, so this fails for it.
"""
