"""POP-VQA (Sahu et al., 2024): BLIP learns to answer from the metadata of the people in a picture."""
