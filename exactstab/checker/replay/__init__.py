"""Running the target again and comparing it with the evidence, with an enumerator and a state walk of its own."""
