"""The exports of tracing services, each turned into plain spans."""
