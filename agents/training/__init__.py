"""Training: PPO, the one-seat environments, learnt beliefs and values, and exporting policies."""
