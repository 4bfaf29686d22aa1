"""Asking setups about an archive, as if each question were still open. See docs/replay.md."""
