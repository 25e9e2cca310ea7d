"""Runs recipes: pulls what they name, applies their steps, fits the result under the cap, and writes receipts."""
