"""Things that draw scenes and return input: a PsychoPy window, or a virtual one."""
