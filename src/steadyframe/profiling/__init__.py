"""Records frames while a game runs, and explains the slow ones afterwards."""
