"""A plant nursery's back office, and an agent with one planted fault in most of its episodes."""
