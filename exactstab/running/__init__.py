"""Calling the user's code: numbering what it gives, checking that it is pure, and walking its states."""
