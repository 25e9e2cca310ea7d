"""A function for each stage of `dvc.yaml`."""
