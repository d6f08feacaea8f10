"""Live tasks: their files, the environments that they are played in, and the loop of an episode."""
