"""For agents that read: a decision and the rules in words, and the move that a reply names."""
