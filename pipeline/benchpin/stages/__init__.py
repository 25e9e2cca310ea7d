"""One module for each stage of `dvc.yaml`. Only this package knows the layout of `data/`."""
