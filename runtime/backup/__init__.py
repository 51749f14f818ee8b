"""The whole agent in one archive, and its memory on a Git remote."""
