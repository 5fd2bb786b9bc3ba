"""What the benchmarks share: runtimes, builds, turn-taking and reports."""
