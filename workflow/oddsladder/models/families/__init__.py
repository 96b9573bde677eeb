"""One row-level likelihood for each kind of outcome."""
