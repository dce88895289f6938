"""Judges an implementation, through its adapter."""
