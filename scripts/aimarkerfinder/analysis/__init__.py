"""Statistics that describe markers and cohorts. None of them is held-out performance."""
