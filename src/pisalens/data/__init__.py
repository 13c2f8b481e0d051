"""Files in, `Dataset` out."""
