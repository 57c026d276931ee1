"""A team's conventions. These rules apply only if they are selected."""
