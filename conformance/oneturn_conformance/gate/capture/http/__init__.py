"""Requests that arrive over a socket."""
