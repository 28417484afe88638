"""The frozen suite behind `cardzoo benchmark`. docs/benchmark.md is the guide."""
