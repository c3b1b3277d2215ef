"""One question's trip through the thinkers and the judge."""
