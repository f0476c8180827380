"""Road networks, the routes through them, and the search for the cheapest set of arms."""
