"""Making assignments: starting them, proving them sound, and handing them out."""
