"""A class of simulated students, for the demo, the tests and the benchmarks."""
