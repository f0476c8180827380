"""`Auto` on `Stock`: a forecast of demand over time, and the order that follows from it."""
