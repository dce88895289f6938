"""The stand-in model. It knows no provider, and nothing of how a request is judged."""
