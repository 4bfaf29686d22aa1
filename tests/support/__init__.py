"""What tests share. The fixtures here need no import: conftest.py lists their modules."""
