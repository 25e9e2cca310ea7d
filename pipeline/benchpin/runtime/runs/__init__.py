"""`python -m eval_fixtures score`: reads files of runs, scores each run, and adds them up."""
