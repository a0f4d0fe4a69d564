"""Measures how accurately timers pace frames. The benchmarks use the same code."""
