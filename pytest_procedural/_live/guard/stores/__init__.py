"""Where journals are kept: in a folder, in Redis, or for the life of the process."""
