"""The public functions: they pick a method by name, import it lazily and accept paths."""
