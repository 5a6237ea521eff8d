"""Users' files in, a `Cohort` out."""
