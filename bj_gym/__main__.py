import sys

from bj_gym.cli import main

if __name__ == "__main__":
    sys.exit(main())
