"""The pages for playing in a browser, and their server."""
