"""A worker builds in a live Godot editor, and machine checks grade what it saved."""
