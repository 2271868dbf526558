"""Calling the user's code: numbering what it gives, checking that it is pure, and walking its states.

A user may still get a number, and no warning, in these cases:

- Another source seldom changes the answer: the clock, a file, entropy taken in another thread, or the generator of a
  compiled library.
- A seed from the clock is read as the file loads, sits behind a cache, comes only after the first few calls that seed,
  or goes straight to a bit generator such as PCG64. Every call may then get the same numbers.
- An unseeded generator is copied, with the same effect: the user's own that was drawn from before the first call and is
  then copied or put back, or NumPy's global one under `copy` or `clone`.
- Most calls seed a generator, and a rare one draws from it without doing so.
- A callback reads the state of an unseeded generator, and draws nothing.
- A function that uses an attribute `state` or `set_state` makes an unseeded generator, and draws over 100,000 times.
- The first call settles some state for good. That is seen only if the learner then looks constant, and only in the
  nearest 20,000 of the user's objects, Python's containers and scikit-learn's estimators.
- A refusal is raised in another process, and then caught.
- The order of a set changes: in a subclass of the user's, in one that the loss builds from its copy, or in a state.
- Equal hypotheses differ to code, but only as 0 and Fraction(0) do, as outcomes that one `Law` merged, or in attributes
  that the user's `==` ignores.
"""
