"""Is everything released when the agent stops, panics, loses the focus or dies?"""
