"""The forms that hold one law id for every dataset: ordered tuples, and count vectors."""
