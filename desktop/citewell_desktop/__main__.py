import sys

from citewell_desktop.app import main

sys.exit(main())
