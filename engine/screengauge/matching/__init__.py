"""Find the control that free words describe, by their meaning and by its place."""
