"""Requests that were saved in a file."""
