"""What can be shown: pictures, compound cues and text."""
