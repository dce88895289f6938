"""Decides which run to make next."""
