# On this machine. Fits that use one thread run side by side
name: local
