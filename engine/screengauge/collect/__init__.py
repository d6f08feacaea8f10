"""Tools that make a corpus: capture while a person plays, scripted play, and labelling."""
