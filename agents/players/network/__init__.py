"""Playing a trained network, and its file. None of this needs torch."""
