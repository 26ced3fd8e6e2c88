"""Gives each text a domain and a quality grade, and keeps the wanted ones."""
