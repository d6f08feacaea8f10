"""Did this change make the agent worse? One answer for every suite, from stored rows alone."""
