"""The parts, sizes and special tokens of Salesforce/blip-vqa-base, before any pruning."""

VISION, ENCODER, DECODER, HEAD = "vision_model", "text_encoder", "text_decoder.bert", "text_decoder.cls.predictions"

SIDE = 384
PATCH = 16
WIDTH = 768
HEADS = 12
HEAD_WIDTH = WIDTH // HEADS
LAYERS = 12
MOST_TOKENS = 64  # of a question or an answer
LONGEST_PROMPT = 320  # tokens of a question with its metadata

START_OF_QUESTION = 101
END = 102
START_OF_ANSWER = 30522
