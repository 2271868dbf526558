"""Values, points and hypotheses as people read them."""
