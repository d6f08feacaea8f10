"""``kind = "command"``: any executable, spoken to in JSON lines."""
