"""What the Snakemake rules stand on. Loading a plan that is already checked imports no numerical library."""
