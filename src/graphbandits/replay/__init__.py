"""What each learner would have earned on a user's own file, and what to do next."""
