"""`Auto` for problems with a hidden value. docs/auto.md says how the parts fit together."""
