"""What a policy would have earned, from a log of other decisions."""
