"""Problems as files: Python, tables and scikit-learn."""
