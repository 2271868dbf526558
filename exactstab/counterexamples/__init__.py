"""`search`: the smallest case that breaks a claim."""
