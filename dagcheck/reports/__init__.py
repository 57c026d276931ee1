"""Results as text, in every format that `formats.py` lists."""
