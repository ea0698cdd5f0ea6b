"""Trains, prunes and evaluates the answer models. The only package that may import PyTorch."""
