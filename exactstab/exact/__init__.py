"""Numbers: rationals, certified reals, counting, and the values that measures take."""
