"""One table of rules for each dialect. Field names follow the type definitions of the makers' own SDKs."""
