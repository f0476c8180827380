"""An agent whose record is a store."""
