"""What `cardzoo speed` measures. Every target is a ratio within one run; docs/speed.md has the method."""
