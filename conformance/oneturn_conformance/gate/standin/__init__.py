"""The stand-in model. It knows no provider."""
