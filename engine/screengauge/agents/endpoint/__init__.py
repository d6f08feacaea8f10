"""``kind = "openai"``: a vision model behind an OpenAI-compatible server."""
