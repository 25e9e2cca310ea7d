"""`benchpin report`: one HTML page that shows a release, its audit and its diff."""
