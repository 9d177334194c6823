"""A count of the calls and turns in a source, made without a reader and held against its trace."""
