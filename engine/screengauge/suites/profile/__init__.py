"""The profile: what a perception change did to time, memory and accuracy."""
