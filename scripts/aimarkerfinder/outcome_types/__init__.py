"""A subpackage per outcome type, named by its `Outcome.kind`. `models.outcome_type.get_outcome_type` loads them."""
