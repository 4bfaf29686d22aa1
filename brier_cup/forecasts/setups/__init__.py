"""Setups: small TOML files that say how a model is asked. See docs/setups.md."""
