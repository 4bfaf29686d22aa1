"""Brier Zero: the operator's own questions."""
