"""A sampler is a module whose kernel `sample(world, seed)` redraws what the mover cannot know. None is uniform."""
