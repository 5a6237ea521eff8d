"""Statistics. Arrays in, arrays out."""
