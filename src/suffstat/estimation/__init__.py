"""Parameters from samples, or from their means alone."""
