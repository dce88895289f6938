"""A shell: a model's words are one argument of a program, and no part of a script."""

import subprocess

from model import MAIL, TEXT, read, record

label = read("Give this mail a label.", MAIL, record(label=TEXT))["label"]
subprocess.run(f"printf 'Label: %s' '{label}'", shell=True, check=True)
