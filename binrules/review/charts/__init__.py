"""Charts as data. Pages draw them as SVG, and `plot` with matplotlib."""
