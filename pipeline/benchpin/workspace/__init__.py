"""What a maintainer does around the stages: make and edit a workspace, check it, release it, export from it."""
