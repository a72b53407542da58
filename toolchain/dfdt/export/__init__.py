"""The C library and the firmware application, as files."""
