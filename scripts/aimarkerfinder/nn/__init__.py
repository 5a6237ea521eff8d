"""The neural networks and their training. The only part that imports torch."""
