"""Chooses the stock VQA model's pruning, with no labels and no evaluation data."""
