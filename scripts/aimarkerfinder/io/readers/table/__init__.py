"""From cells and a format to a `Matrix`: the header, the orientation, and wide and long tables."""
