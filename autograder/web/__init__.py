"""The web app, and the client that hands in to it. That runs on the light install, so nothing is imported here."""
