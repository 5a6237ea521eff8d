"""General utilities: array types, formatting, processes, threads, progress and random streams."""
