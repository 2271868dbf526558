"""What the kernel cannot do alone: irrational numbers, and the forms `online` and `partitioned`."""
