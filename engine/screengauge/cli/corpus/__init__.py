"""``screengauge corpus``."""
