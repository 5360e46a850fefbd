"""Sending messages about alarms by webhook, email and MQTT."""
