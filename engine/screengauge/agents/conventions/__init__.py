"""How models write a place, and what the numbers in it mean."""
