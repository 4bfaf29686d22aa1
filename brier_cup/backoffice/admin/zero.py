"""The operator's own questions."""
