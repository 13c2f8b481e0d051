import sys

from pisalens.cli import main

sys.exit(main())
