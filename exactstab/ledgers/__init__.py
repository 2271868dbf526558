"""Ledgers: the claims of a paper, each checked on a stated finite scope."""
