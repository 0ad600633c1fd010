"""An LMS's zip of a whole class's submissions."""
