"""The engine under the environments, and the interface through which agents and benchmarks reach it."""
