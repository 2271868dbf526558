"""The checker of rational certificates. It imports the standard library alone."""
