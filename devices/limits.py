"""The largest payloads that the hub takes."""

MIB = 1 << 20
MAX_REPORT_BYTES = MIB
MAX_LIST_BYTES = 8 * MIB
MAX_MEDIA_BYTES = 16 * MIB
MAX_QUESTION_BYTES = 24 * MIB  # room for an image in base64
MAX_PACKET_BYTES = 32 * MIB
