"""What can happen in a run, over every choice of its branches, every skip and every single failure."""
