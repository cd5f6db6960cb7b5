"""In and out: logs in the format of the paper's code become a run, and a run becomes JSON Lines."""
