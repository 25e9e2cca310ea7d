"""`benchpin export table`: a table for each domain and split, that `datasets` and Inspect AI load and grade."""
