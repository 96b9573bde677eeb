"""From a maximum to variances, tests, predictions and comparisons, written once for every family."""
