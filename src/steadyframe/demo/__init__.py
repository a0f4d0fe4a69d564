"""A small breakout game that shows the loop at work."""
