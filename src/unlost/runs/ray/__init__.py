"""Play and grade on a Ray cluster. The store, the order of work and the budget stay in the driver."""
