"""One file for each target. `benchmarks.measure` lists them."""
