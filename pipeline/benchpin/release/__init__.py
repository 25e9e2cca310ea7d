"""A release: the one type for it, how it is assembled from built domains, and how it is packed and opened."""
