"""Issuing certificates, and verifying them."""
