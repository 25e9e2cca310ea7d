"""What is wrong in the data, what changed between two builds, and the page that shows both."""
