"""The formula, KAN, forest and tree. Prediction needs only NumPy; the fitting modules import the rest."""
