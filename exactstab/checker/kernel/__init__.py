"""The checker of rational certificates. It imports the standard library alone, and `exactstab checker` joins its files."""
