"""What will happen: protocols, counterbalancing, the frozen plan and the data format."""
