"""What will happen: protocols, counterbalancing, the frozen plan and the data format."""

VERSION = "0.1.0"
