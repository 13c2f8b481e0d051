"""How well some items hang together as one scale."""
