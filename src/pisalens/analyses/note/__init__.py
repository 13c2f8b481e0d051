"""The country note: one country over several cycles, composed from the other requests."""
