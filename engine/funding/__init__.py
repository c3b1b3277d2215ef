"""Who pays for a run, which seats they have, and who serves each call."""
