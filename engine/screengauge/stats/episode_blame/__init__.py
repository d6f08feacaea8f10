"""The cause of a failed episode, from the app's own tree and with no labels."""
