"""One module for each subcommand, each with `main(options)` that returns the exit status."""
