"""The embedded agent: text models, classical proposals and a sentence encoder, on a CPU."""
