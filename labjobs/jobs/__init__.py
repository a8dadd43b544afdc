"""The built-in jobs. A docstring gives the question first, then the reading taken of it."""
