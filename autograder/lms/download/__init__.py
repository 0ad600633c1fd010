"""A whole class's submissions: an LMS's download, zipped or unpacked, or one folder or file for each student."""
