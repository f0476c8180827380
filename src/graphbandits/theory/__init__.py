"""What a graph is worth: which learner fits it, and what regret is proved."""
