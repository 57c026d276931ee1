"""Plain typed data that every other package shares. Nothing here reads files or runs user code."""
