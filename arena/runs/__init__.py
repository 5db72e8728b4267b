"""A run as it is stored: its settings, schedule, records and folder."""
