"""Providers: the models that make real calls, with their retries, limits and prices."""
