"""Benchmarks. They use Doxa as a program would: through what `doxa` exports, and nothing else."""
