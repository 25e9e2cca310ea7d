from benchpin.cli import main

main(prog_name="benchpin")
