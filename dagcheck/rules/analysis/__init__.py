"""What several rules need to know, worked out once."""
