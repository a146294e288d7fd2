"""Running a study from day to day: setting up, launching, keeping track and gathering."""
