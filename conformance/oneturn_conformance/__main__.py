from oneturn_conformance.cli import main

main(prog_name="oneturn")
