"""Can the agent point at what it is asked for?"""
