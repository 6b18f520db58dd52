"""Train the gate's heads."""
