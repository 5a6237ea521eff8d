"""Filtering, normalization, imputation and scaling, fitted per layer; and noise augmentation."""
