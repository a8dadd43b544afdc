"""Map and reduce tasks: what both engines run."""
