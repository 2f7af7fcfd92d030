"""Build the website from the result bundles: the same as `false-progress site`."""

import sys

from false_progress.cli import main

if __name__ == "__main__":
    sys.exit(main(["site", *sys.argv[1:]]))
