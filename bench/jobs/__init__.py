"""One module for each command: settings in, a result out."""
