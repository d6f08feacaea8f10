"""Whether an agent finishes tasks in a live app."""
