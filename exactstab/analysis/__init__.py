"""The evaluator of measures and expressions, and `Analysis`, which users hold."""
