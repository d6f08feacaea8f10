"""A live Godot 4 editor: the bridge into it, its client, the running game, and checks on what it holds."""
