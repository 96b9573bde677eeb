"""Multiple imputation by chained equations, on the engine."""
