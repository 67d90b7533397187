# One fit after another, each on all threads
name: serial
