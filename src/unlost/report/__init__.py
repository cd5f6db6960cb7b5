"""What people see: reports, and the progress of a run."""
