"""Reporting home: the messages, and MQTT or the user's own radio to carry them."""
