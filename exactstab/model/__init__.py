"""What a user writes: problems, laws, `rng`, the learner forms and combinators; datasets, neighbours, witnesses."""
