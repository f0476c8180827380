"""An agent's SQLite file. All of its SQL is in this package, and docs/store.md has the format."""
