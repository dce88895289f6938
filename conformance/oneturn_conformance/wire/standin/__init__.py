"""The stand-in model server. It answers so that a program can go on, and has no say in the verdict."""
