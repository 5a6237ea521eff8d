"""Held-out performance: the whole pipeline is repeated inside each fold, beside baselines on the same folds."""
