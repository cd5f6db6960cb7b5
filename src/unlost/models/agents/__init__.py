"""The user's own agent as a model: Python code in this process, or a service over HTTP."""
