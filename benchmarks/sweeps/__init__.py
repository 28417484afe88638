"""Training several seeds of several settings, side by side."""
