import sys

from avheadd.cli.main import main

sys.exit(main())
