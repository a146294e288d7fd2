"""Running a study from day to day: setting up, launching, keeping track, gathering and mending."""
