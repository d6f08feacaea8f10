"""Other people's label formats, in and out."""
