"""The labelling page. It knows nothing of agents, so it cannot offer one's output as a label."""
