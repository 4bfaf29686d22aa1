"""ESPN's scoreboard: `client` fetches it, `wire` types it, and a `Reader` interprets it."""
