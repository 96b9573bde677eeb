"""Result files: how they are written, and read back."""
