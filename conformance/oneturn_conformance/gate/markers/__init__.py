"""Making markers, and finding them through encodings."""
