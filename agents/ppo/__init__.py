"""Trained policies: playing them, which needs no torch, and training them, which does."""
