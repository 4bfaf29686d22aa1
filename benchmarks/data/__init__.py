"""A seeded half year of heavy use."""
