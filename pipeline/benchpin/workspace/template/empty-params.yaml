# The pins and recipes of this release. `benchpin add URL` drafts a recipe, and `benchpin pin` moves a pin.
format_version: 1
version: "1.0.0"
max_file_bytes: 5000000  # holds for every file of the release; 5MB and 5 MiB work too

sources: {}

routes: {}

domains: {}

# Upstream's faults that ship unrepaired. Any other audit error stops the release.
accepted: {}
