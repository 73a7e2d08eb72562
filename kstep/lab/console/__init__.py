"""What the experimenter uses: the live view, and the tasks behind the `kstep` command."""
