"""The benchmark, and the peers that the lab is timed against."""
