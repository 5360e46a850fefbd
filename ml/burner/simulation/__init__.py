"""Simulated video and logs, for the demo, the benchmark and the tests."""
