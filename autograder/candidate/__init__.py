"""The only code that runs beside a student's. It holds nothing secret, and nothing that it says is believed."""
