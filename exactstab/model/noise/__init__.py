"""Noise that a learner draws from `rng`: lazy values, whose comparisons fork the run with exact probabilities."""
