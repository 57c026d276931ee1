"""What can be read off the user's Python source without running it."""
