"""Ways to make one run of a program."""
