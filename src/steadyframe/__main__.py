import os
import sys

from steadyframe.cli import main

if __name__ == "__main__":
    if not sys.flags.safe_path:
        # As for the installed command: a game's own `random.py` here must not replace ours.
        sys.path[0] = os.path.dirname(sys.executable)
    main()
