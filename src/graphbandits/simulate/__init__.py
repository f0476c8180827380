"""The one loop of rounds, and comparisons made with it."""
