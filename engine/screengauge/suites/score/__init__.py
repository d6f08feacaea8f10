"""Score predictions that were made elsewhere, as a grounding run."""
