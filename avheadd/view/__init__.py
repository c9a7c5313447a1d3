"""The live page: `server` guards and serves it, `feed` fills it, and page/ holds its files."""
