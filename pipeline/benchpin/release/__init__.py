"""A release as a tarball, a wheel or a folder: packing, reading, verifying, attesting and signing."""
