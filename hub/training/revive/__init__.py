"""REVIVE's recipe (Lin et al., 2022, 3.3): trains the reader that answers from what the knowledge path finds."""
