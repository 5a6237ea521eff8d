"""Readers of users' files, the cohort table, and the stored files that pass between steps."""
