"""Join the shards of a run into the run that one machine would have made."""
