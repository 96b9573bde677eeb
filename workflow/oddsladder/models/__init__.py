"""Design matrices, likelihoods and their maxima. Nothing here knows of files or Snakemake."""
