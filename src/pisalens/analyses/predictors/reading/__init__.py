"""What study 1's tables amount to. The page and the country note both read them from here."""
