"""Bots that cannot be trusted to behave: other programs, and Python bots guarded or in processes of their own."""
